"""Put an experiment's robots into its simulated world."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from evotick_evolution.kinds.base import Genomes
from evotick_evolution.kinds.filters import Genotype
from evotick_evolution.runs.experiment import Experiment
from evotick_runtime.arrays import Flags, Floats
from evotick_runtime.controllers.batch import BatchController
from evotick_runtime.controllers.input_map import InputMap
from evotick_runtime.controllers.inputs import required_channels
from evotick_runtime.errors import InputError
from evotick_runtime.wheeled import PIXEL_NAMES
from evotick_sims.body import FleetMaker, SimulatedRobot
from evotick_sims.duel import Driver, Duel, rival_trials
from evotick_sims.simulation import Simulation, Stage
from evotick_sims.trials import Trial, Use


def stage_of(experiment: Experiment) -> Stage:
    if experiment.arena is None:
        raise InputError(f"the {experiment.task} task has no robot; choose one that has")
    trial, wanted = experiment.trial, required_channels(experiment.controller.inputs)
    return Stage(experiment.arena, experiment.robot, float(trial.step_s), trial.contact_ends, wanted, experiment.camera)


def fleet_for(
    experiment: Experiment, stage: Stage, trials: Sequence[Trial], copies: int, filter_genes: Genomes | None
) -> Simulation:
    if experiment.rival is None:
        return Simulation(stage, trials, copies, filter_genes)
    wanted = required_channels(experiment.rival_kind.inputs)
    rival_stage = replace(stage, robot=experiment.rival.robot, wanted=wanted)
    return Duel(stage, trials, copies, filter_genes, rival_stage, partial(_rivals, experiment, stage, trials, copies))


def _rivals(
    experiment: Experiment, stage: Stage, trials: Sequence[Trial], copies: int, simulation: Simulation
) -> Driver:
    assert experiment.rival
    kind, stored = experiment.rival_kind, experiment.rival.genomes
    genomes = [
        Genotype(kind, False).restored(stored[trial.turn(len(stored))])
        if stored
        else kind.random(trial.stream(Use.RIVAL))
        for trial in trials
    ]
    controllers = kind.build_paired(np.tile(genomes, (copies, 1)), rival_trials(trials) * copies, experiment.chip)
    input_map = InputMap(kind.inputs, simulation.channels, len(simulation.active))
    return partial(_act, controllers, input_map, stage.step_s)


def _act(controllers: BatchController, input_map: InputMap, step_s: float, readings: Floats, active: Flags) -> Floats:
    return controllers.act(input_map(readings), step_s, active)


def lone_fleet(experiment: Experiment, trial: Trial, filter_genes: Genomes | None = None) -> FleetMaker:
    """Contact ends nothing, and a line camera is always on."""
    stage = stage_of(experiment)
    wanted = [*stage.wanted, *(PIXEL_NAMES if experiment.robot.line_camera_deg else ())]
    bits = None if filter_genes is None else filter_genes[None]
    return lambda step_s: fleet_for(
        experiment, replace(stage, step_s=step_s, contact_ends=False, wanted=wanted), [trial], 1, bits
    )


def simulated_robot(
    experiment: Experiment,
    trial: Trial,
    filter_genes: Genomes | None = None,
    on_step: Callable[[Simulation], None] = lambda _simulation: None,
) -> SimulatedRobot:
    return SimulatedRobot(lone_fleet(experiment, trial, filter_genes), on_step)

"""Put an experiment's robots into its simulated world."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from msgspec import structs

from evotick_evolution.envs.scenario import Scenario
from evotick_evolution.kinds.base import Genomes, stacked
from evotick_evolution.kinds.filters import parts_of
from evotick_runtime.arrays import Flags, Floats
from evotick_runtime.controllers.batch import BatchController
from evotick_runtime.controllers.input_map import InputMap
from evotick_runtime.controllers.inputs import required_channels
from evotick_runtime.wheeled import PIXEL_NAMES
from evotick_sims.body import FleetMaker, SimulatedRobot
from evotick_sims.duel import Driver, Duel, rival_trials
from evotick_sims.simulation import Simulation, Stage
from evotick_sims.trials import Trial, Use


def stage_of(scenario: Scenario) -> Stage:
    trial, wanted = scenario.trial, required_channels(scenario.controller.inputs)
    return Stage(
        scenario.required_arena(), scenario.robot, float(trial.step_s), trial.contact_ends, wanted, scenario.camera
    )


def fleet_for(
    scenario: Scenario, stage: Stage, trials: Sequence[Trial], copies: int, filter_genes: Genomes | None
) -> Simulation:
    if scenario.rival is None:
        return Simulation(stage, trials, copies, filter_genes)
    wanted = required_channels(scenario.rival_kind.inputs)
    rival_stage = replace(stage, robot=scenario.rival.robot, wanted=wanted)
    return Duel(stage, trials, copies, filter_genes, rival_stage, partial(_rivals, scenario, stage, trials, copies))


def _rivals(scenario: Scenario, stage: Stage, trials: Sequence[Trial], copies: int, simulation: Simulation) -> Driver:
    assert scenario.rival
    kind, stored = scenario.rival_kind, scenario.rival.genomes
    genomes = [
        kind.load(stored[trial.turn(len(stored))]) if stored else kind.paper_initial(trial.stream(Use.RIVAL))
        for trial in trials
    ]
    controllers = kind.build_paired(stacked(genomes * copies), rival_trials(trials) * copies, scenario.chip)
    input_map = InputMap(kind.inputs, simulation.senses, len(simulation.active))
    return partial(_act, controllers, input_map, stage.step_s)


def _act(controllers: BatchController, input_map: InputMap, step_s: float, readings: Floats, active: Flags) -> Floats:
    return controllers.act(input_map(readings), step_s, active)


def robot_env(scenario: Scenario, genomes: Genomes, trials: Sequence[Trial]) -> Simulation:
    stage, known = stage_of(scenario), scenario.evolved_for
    if known:
        dead = (name for name in stage.robot.channels() if name in (*stage.robot.dead_sensors, *known.dead_sensors))
        stage = replace(stage, robot=structs.replace(stage.robot, dead_sensors=tuple(dead)))
    return fleet_for(scenario, stage, trials, len(genomes), parts_of(scenario.kind, genomes)[2])


def still_simulation(scenario: Scenario, genomes: Genomes, trials: Sequence[Trial]) -> Simulation:
    """With its cylinders where they are on average."""
    stage = stage_of(scenario)
    stage = replace(stage, arena=structs.replace(stage.arena, cylinder_shift_cm=0))
    return Simulation(stage, trials, len(genomes), parts_of(scenario.kind, genomes)[2])


def lone_fleet(scenario: Scenario, trial: Trial, filter_genes: Genomes | None = None) -> FleetMaker:
    """Contact ends nothing, and a line camera is always on."""
    stage = stage_of(scenario)
    wanted = [*stage.wanted, *(PIXEL_NAMES if scenario.robot.line_camera_deg else ())]
    bits = None if filter_genes is None else filter_genes[None]
    return lambda step_s: fleet_for(
        scenario, replace(stage, step_s=step_s, contact_ends=False, wanted=wanted), [trial], 1, bits
    )


def simulated_robot(
    scenario: Scenario,
    trial: Trial,
    filter_genes: Genomes | None = None,
    on_step: Callable[[Simulation], None] = lambda _simulation: None,
) -> SimulatedRobot:
    return SimulatedRobot(lone_fleet(scenario, trial, filter_genes), on_step)

"""The batch loop: sense, act and move, for every genome on every trial at once."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace

import numpy as np
from msgspec import structs

from evotick_evolution.envs.robots import fleet_for, stage_of
from evotick_evolution.envs.trajectory import Trajectory
from evotick_evolution.kinds.base import Genomes
from evotick_evolution.runs.experiment import Experiment
from evotick_runtime.arrays import Floats, Indices
from evotick_runtime.controllers.batch import BatchController
from evotick_runtime.controllers.input_map import InputMap
from evotick_runtime.controllers.masking import beyond_deadband
from evotick_runtime.wheeled import IR_NAMES, WHEEL_NAMES
from evotick_sims import motion
from evotick_sims.trials import Trial

# The first large array that is freed teaches glibc to keep memory of that size, rather than
# to fault it in afresh for every batch, which can take longer than the simulation.
np.empty(30 * 2**20, np.uint8)


class Log:
    """Room for a batch's steps. `states` has a row for the start too."""

    def __init__(self, experiment: Experiment, robots: int, steps: int) -> None:
        self._experiment = experiment
        self.states = np.empty((steps + 1, motion.RECORDED_ROWS, robots))
        self.inputs = np.zeros((steps, len(experiment.controller.inputs), robots))
        inputs_hold_ir = experiment.controller.inputs[: len(IR_NAMES)] == IR_NAMES
        self.ir = None if inputs_hold_ir else np.zeros((steps, len(IR_NAMES), robots))
        self.commands = np.zeros((steps, len(WHEEL_NAMES), robots))

    def first(self, steps: int) -> "Log":
        part = copy(self)
        part.states, part.inputs, part.commands = (
            self.states[: steps + 1],
            self.inputs[:steps],
            self.commands[:steps],
        )
        part.ir = None if self.ir is None else self.ir[:steps]
        return part

    def trajectory(self, steps_taken: Floats | Indices, step_s: float) -> Trajectory:
        experiment, before, after = self._experiment, self.states[:-1], self.states[1:]
        running = np.arange(len(before))[:, None] < steps_taken
        ir = self.inputs[:, : len(IR_NAMES)] if self.ir is None else self.ir
        wheels = after[:, motion.LEFT_WHEEL : motion.RIGHT_WHEEL + 1]
        for robot in np.flatnonzero(~running[-1]):
            end = int(steps_taken[robot])
            for values in (ir, self.inputs, self.commands, wheels):
                values[end:, :, robot] = 0.0
        return Trajectory(
            stage_of(experiment).arena,
            step_s,
            before[:, motion.X_CM],
            before[:, motion.Y_CM],
            before[:, motion.HEADING_RAD],
            before[:, motion.LIT] > 0,
            ir,
            self.inputs,
            experiment.controller.inputs,
            self.commands,
            wheels,
            (after[:, motion.TOUCHING] > 0) & running,
            running,
            experiment.rival is not None and experiment.rival.role == "predator",
            experiment.robot.radius_cm,
        )


def roll_out(
    experiment: Experiment, controllers: BatchController, genomes: Genomes, trials: Sequence[Trial]
) -> Trajectory:
    stage, steps = stage_of(experiment), experiment.trial.steps
    known = experiment.evolved_for
    if known:
        dead = tuple(
            name for name in stage.robot.channels() if name in (*stage.robot.dead_sensors, *known.dead_sensors)
        )
        stage = replace(stage, robot=structs.replace(stage.robot, dead_sensors=dead))
    simulation = fleet_for(experiment, stage, trials, len(genomes), experiment.genotype.eyes(genomes))
    input_map = InputMap(experiment.controller.inputs, simulation.channels, len(simulation.active))
    log, state = Log(experiment, len(simulation.active), steps), simulation.state[: motion.RECORDED_ROWS]
    readings, ir = simulation.sense(), simulation.sense()[: len(IR_NAMES)]
    log.states[0] = state
    for step in range(steps):
        log.inputs[step] = inputs = input_map(readings)
        if log.ir is not None:
            log.ir[step] = ir
        log.commands[step] = commands = controllers.act(inputs, stage.step_s, simulation.active)
        remaining = simulation.move(beyond_deadband(commands, known.deadband_share) if known else commands)
        log.states[step + 1] = state
        if not remaining:
            log.states[step + 2 :] = state
            break
    return log.trajectory(simulation.state[motion.STEPS], stage.step_s)

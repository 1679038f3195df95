"""The batch loop: sense, act and move, for every genome on every trial at once."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evotick_evolution.experiment import Experiment
from evotick_evolution.kinds.base import COMMANDS, SENSES
from evotick_evolution.scores import Scores
from evotick_evolution.trajectory import FitnessFunction, Trajectory
from evotick_runtime.arrays import Floats
from evotick_runtime.controllers.batch import BatchController
from evotick_runtime.errors import InputError
from evotick_sims import motion
from evotick_sims.fleet import Fleet
from evotick_sims.trials import Trial

_SETTLING_STEPS = 10


def roll_out(
    experiment: Experiment, controllers: BatchController, genomes: int, trials: Sequence[Trial]
) -> Trajectory:
    steps, step_s = experiment.trial.steps, float(experiment.trial.step_s)
    fleet = Fleet(experiment.arena, experiment.robot, trials, genomes, step_s, experiment.trial.contact_ends)
    robots = len(fleet.active)
    states = np.empty((steps + 1, *fleet.state.shape))
    senses, commands = np.zeros((steps, len(SENSES), robots)), np.zeros((steps, len(COMMANDS), robots))
    states[0] = fleet.state
    for step in range(steps):
        senses[step] = sensed = fleet.sense()
        commands[step] = command = controllers.act(sensed, step_s, fleet.active)
        remaining = fleet.move(command)
        states[step + 1] = fleet.state
        if not remaining:
            states[step + 2 :] = fleet.state
            break
    return _trajectory(states, senses, commands, step_s, experiment.trial.contact_ends)


def _trajectory(
    states: Floats, senses: Floats, commands: Floats, step_s: float, contact_ends: bool
) -> Trajectory:
    before, after = states[:-1], states[1:]
    running = ~((before[:, motion.TOUCHING] > 0) & contact_ends)
    wheels = after[:, [motion.LEFT_WHEEL, motion.RIGHT_WHEEL]]
    for values in (senses, commands, wheels):
        np.copyto(values, 0.0, where=~running[:, None])
    pose = before[:, motion.X_CM], before[:, motion.Y_CM], before[:, motion.HEADING_RAD]
    return Trajectory(
        step_s, *pose, senses, commands, wheels, (after[:, motion.TOUCHING] > 0) & running, running
    )


def scores_of(fitness: FitnessFunction, run: Trajectory) -> Scores:
    """One value for each robot, in each field."""
    measures = run.crashed, run.running.sum(axis=0), run.squares_visited()
    values, robots = np.asarray(fitness(run), np.float64), run.running.shape[1]
    if values.shape != (robots,):
        raise InputError(
            f"the fitness function returned shape {values.shape} for {robots} robots; "
            "return one number for each robot, for example by summing over axis 0"
        )
    return Scores(values, *measures)


def score_trials(
    experiment: Experiment,
    fitness: FitnessFunction,
    controllers: BatchController,
    genomes: int,
    trials: Sequence[Trial],
) -> Sequence[NDArray[Any]]:
    return scores_of(fitness, roll_out(experiment, controllers, genomes, trials))


def answer_patterns(
    step_s: float, controllers: BatchController, genomes: int, patterns: Sequence[Floats]
) -> list[Floats]:
    """Hold each pattern of senses steady, and return each robot's commands."""
    senses = np.ascontiguousarray(np.tile(np.transpose(patterns), genomes))
    for _ in range(_SETTLING_STEPS):
        commands = controllers.act(senses, step_s, np.ones(senses.shape[1], np.bool_))
    return [commands.T]

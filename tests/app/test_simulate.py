"""A user's own controller in the fast simulator."""

import asyncio
import random
import threading

import numpy as np
import pytest

import evotick
from champions import random_champion
from evotick_runtime.controllers.functions import Batched
from evotick_runtime.interfaces import Observation

SHORT = {"trial.duration_s": 20}
memory = {"steps": 0}


def wheels(turn):
    return {"left": 0.8 + 2 * turn, "right": 0.8 - 2 * turn}


def plain(senses):
    return wheels(senses["ir_front_left"] + senses["ir_front"] - senses["ir_front_right"])


def branching(senses):
    return wheels(0.5) if senses["ir_front"] > 0.2 else wheels(0)


def mixing(senses):
    return wheels(np.max([senses["ir_front"], senses["ir_front_left"]]))


def mixing_later(senses):
    return wheels(np.max(senses["ir_front"]) if senses.t_s > 3 else senses["ir_front"])


def in_place(senses):
    front = senses["ir_front"]
    front *= 2
    return wheels(front - senses["ir_front"])


def counting(senses):
    memory["steps"] += 1
    return wheels(senses["ir_front"] + 0.3 * (memory["steps"] > 50))


def remembering_later(senses):
    if senses.t_s > 3 and senses["ir_front"] > 0.1:
        memory["steps"] = 3
    memory["steps"] = max(memory["steps"] - 1, 0)
    return wheels(0.3 * memory["steps"])


async def waiting(senses):
    await asyncio.sleep(0)
    return plain(senses)


class Smooth(evotick.Controller):
    def __init__(self):
        self.nearness = 0.0

    def act(self, senses):
        self.nearness += (senses["ir_front"] - self.nearness) * senses.dt_s
        return wheels(self.nearness)


def replayed(controller, run, robot):
    """What it answers when it is called with plain numbers, as the tick loop calls it."""
    memory["steps"], act, answers = 0, Smooth().act if isinstance(controller, Smooth) else controller, []
    for step in range(run.running[:, robot].sum()):
        readings = {name: evotick.Reading(float(run[name][step, robot]), 0) for name in evotick.IR_NAMES}
        answer = act(Observation(readings, 0, step * run.step_s, run.step_s))
        answers.append(list((asyncio.run(answer) if controller is waiting else answer).values()))
    memory["steps"] = 0
    return np.clip(answers, -1, 1)


@pytest.mark.parametrize(
    "controller", [plain, branching, mixing, mixing_later, in_place, counting, remembering_later, waiting, Smooth()]
)
def test_each_robot_gets_the_commands_that_it_would_get_alone(controller):
    run = evotick.simulate(controller, trials=12, settings=SHORT)
    assert memory["steps"] == 0
    for robot in (0, 5, 11):
        assert run.commands[run.running[:, robot], :, robot] == pytest.approx(replayed(controller, run, robot))
    assert np.ptp(run.x_cm) > 50


@pytest.mark.parametrize(
    ("function", "on_arrays"), [(plain, True), (counting, True), (branching, False), (mixing, False)]
)
def test_arrays_are_used_where_they_give_the_same_answers(function, on_arrays):
    batch = Batched(function, evotick.IR_NAMES, ["left", "right"]).build(4)
    assert (type(batch).__name__ == "_OnArrays") == on_arrays


def test_one_that_cannot_be_copied_or_that_draws_at_random_runs_too():
    lock, calls = threading.Lock(), []

    def locked(senses):
        with lock:
            calls.append(senses["ir_front"])
        return plain(senses)

    result = evotick.evaluate(locked, trials=20, settings=SHORT)
    assert result.steps == len(calls)
    assert result == evotick.evaluate(plain, trials=20, settings=SHORT, workers=1)
    commands = evotick.simulate(lambda _: wheels(random.gauss(0, 0.01)), settings=SHORT)["left"]
    assert len(set(commands[0])) == 6


def test_simulate_evaluate_and_the_wire_agree():
    run = evotick.simulate(plain, settings=SHORT)
    assert run.fitness.shape == (6,)
    assert run.score == evotick.evaluate(plain, trials=6, settings=SHORT).fitness > 50
    assert evotick.evaluate(plain, settings=SHORT, wire="tcp").fitness == pytest.approx(run.score)
    champion = random_champion("homing", controller="mlp")
    assert evotick.simulate(champion).score == evotick.evaluate(champion, trials=6, workers=1).fitness


@pytest.mark.parametrize(
    ("task", "sense"), [("light-switch", "light_front"), ("predator-prey", "pixel_9"), ("maze", "ir_rear")]
)
def test_a_function_has_the_tasks_senses_here_and_live(task, sense):
    def reading(senses):
        return wheels(0.1 * senses[sense])

    assert evotick.simulate(reading, task, settings=SHORT).running[0].all()
    summary = evotick.run(reading, task=task, seconds=1, clock=evotick.VirtualClock())
    assert summary.ticks >= 5
    assert not summary.faults


@pytest.mark.parametrize(
    ("controller", "options", "message"),
    [
        (lambda _: {"left": 1}, {}, "must return a dict with the keys"),
        (lambda _: {"left": np.nan, "right": 0}, {}, "needs a finite number"),
        (3, {}, "is not a controller"),
        (plain, {"task": "voice"}, "has no robot"),
        (plain, {"trials": 1_000_000}, "steps that can be kept"),
    ],
)
def test_mistakes_are_named(controller, options, message):
    with pytest.raises(evotick.InputError, match=message):
        evotick.simulate(controller, **options)


def test_a_trajectory_is_read_by_name():
    run = evotick.simulate(plain, settings=SHORT)
    assert np.array_equal(run["ir_front"], run.ir[:, 2])
    assert np.array_equal(run["right_wheel"], run.wheels[:, 1])
    with pytest.raises(evotick.InputError, match="has no 'speed'"):
        run["speed"]


def test_adapt_takes_a_function_and_a_list_of_changes():
    stall = [{"at_s": 20, "wheel_gains": (0, 0)}]
    result = evotick.adapt(plain, schedule=stall, fast=True, seconds=40, settings={"robot.motor_lag_s": 0})
    assert [period.seconds for period in result.periods] == [20, 20]
    assert result.periods[0].fitness > 500
    assert result.periods[1].fitness == 0
    with pytest.raises(evotick.InputError, match=r"did you mean `change\.wheel_gains`"):
        evotick.adapt(plain, schedule=[{"wheel_gain": 0}], fast=True)

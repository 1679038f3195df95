"""Recovery and its score over sockets, in real time."""

import numpy as np
import pytest

import evotick
from rigs import Collector, reflex

REVERSED = {"robot.reversed_motors": ["left"], "arena": {"width_cm": 300, "height_cm": 300, "start_cm": [150, 150]}}


@pytest.mark.parametrize(("model", "physics"), [("khepera", None), ("thymio", "mujoco")])
def test_a_reversed_motor_is_found_and_made_up_for(model, physics):
    if physics:
        pytest.importorskip(physics)
    with evotick.emulate(model=model, settings=REVERSED, physics=physics) as emulators:
        summary = evotick.run(reflex, robot=emulators.robot, recover=True, seconds=8, observers=[seen := Collector()])
    assert summary.diagnosis == ("the left motor is reversed",)
    speeds = np.mean(
        [[tick.observation["wheel_left"], tick.observation["wheel_right"]] for tick in seen.ticks[-20:]], 0
    )
    assert speeds.min() > 0.5


@pytest.mark.parametrize("model", ["kjunior", "thymio"])
def test_a_named_robot_has_a_score_that_rehearsed_faults_cannot_deceive(model):
    schedule = [{"at_s": 2, "reversed_motors": ["left"], "dead_sensors": ["ir_front"]}]
    with evotick.emulate(model=model, settings={"arena": REVERSED["arena"], "vary": {}}) as emulators:
        result = evotick.adapt(reflex, robot=emulators.robot, schedule=schedule, seconds=4, recover=False)
    assert result.fitness is None
    assert result.periods[0].score > 0.5 > 0.1 > result.periods[1].score

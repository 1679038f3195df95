"""Wrong wiring and broken sensors, as settings and as changes."""

import numpy as np
import pytest

import evotick
from rigs import Collector

EXACT = {"vary": {}, "robot.ir_noise": 0, "robot.motor_noise": 0, "trial.duration_s": 2, "trial.contact_ends": False}
CORNER = EXACT | {"arena": {"width_cm": 60, "height_cm": 60, "start_cm": [48, 45], "start_heading_deg": 10}}


def still(_):
    return {"left": 0, "right": 0}


def curving(_):
    return {"left": 0.25, "right": 0.5}


def three_ways(controller, damage, settings):
    """The last step's senses: as a setting, as an experiment's change, and as a change made on the link."""
    runs = [
        evotick.simulate(controller, trials=1, settings=settings | given)
        for given in ({f"robot.{key}": value for key, value in damage.items()}, {"change": [damage]})
    ]
    evotick.adapt(
        controller, fast=True, recover=False, settings=settings, schedule=[damage], observers=[seen := Collector()]
    )
    last = seen.ticks[-1].observation
    return [{name: run[name][-1, 0] for name in run.sense_names} for run in runs] + [last]


@pytest.mark.parametrize(
    ("damage", "wheels"),
    [
        ({"swapped_motors": True}, [0.5, 0.25]),
        ({"reversed_motors": ["left"]}, [-0.25, 0.5]),
        ({"reversed_motors": ["right"], "swapped_motors": True}, [0.5, -0.25]),
        ({"inverted_sensors": ["wheel_left"]}, [-0.25, 0.5]),
    ],
)
def test_the_encoders_show_what_the_wheels_do(damage, wheels):
    for senses in three_ways(curving, damage, CORNER | {"robot.encoders": True}):
        assert [senses["wheel_left"], senses["wheel_right"]] == pytest.approx(wheels)


@pytest.mark.parametrize(
    ("damage", "expected"),
    [
        ({"swapped_sensors": [["ir_left", "ir_front", "ir_right"]]}, lambda x: [x[2], x[1], x[4], x[3], x[0], x[5]]),
        ({"inverted_sensors": ["ir_front"]}, lambda x: [x[0], x[1], 1 - x[2], *x[3:]]),
        ({"stuck_sensors": {"ir_rear": 0.25}}, lambda x: [*x[:5], 0.25]),
        ({"ir_crosstalk": 0.5}, lambda x: x / 2 + (np.roll(x, 1) + np.roll(x, -1)) / 4),
    ],
)
def test_each_fault_of_the_sensors_gives_its_readings(damage, expected):
    healthy = evotick.simulate(still, trials=1, settings=CORNER).ir[-1, :, 0]
    assert len({*healthy}) >= 5
    for senses in three_ways(still, damage, CORNER):
        assert [senses[name] for name in evotick.IR_NAMES] == pytest.approx(list(expected(healthy)))


def test_damage_to_one_of_a_robots_own_sensors_reaches_its_common_channel():
    for senses in three_ways(still, {"stuck_sensors": {"ir_left_10": 0.75}}, CORNER | {"robot.model": "khepera"}):
        assert (senses["ir_front"], senses["ir_left_10"], senses["ir_right_10"]) == (0.75, 0.75, 0)


def test_a_lost_reading_is_not_inverted_again():
    settings = CORNER | {"robot.packet_loss": 0.7, "robot.inverted_sensors": ["ir_rear"]}
    assert (evotick.simulate(still, settings=settings)["ir_rear"] == 1).all()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ({"inverted_sensors": ["nose"]}, "'nose' is not a sense"),
        ({"reversed_motors": ["lft"]}, "choose from left, right"),
        ({"swapped_sensors": [["ir_left", "ir_right"], ["ir_left", "ir_rear"]]}, "'ir_left' twice"),
        ({"swapped_sensors": ["ir_left", "ir_right"]}, "swapped_sensors.*array"),
        ({"stuck_sensors": {"ir_left": -0.5}}, "from 0 to 1"),
    ],
)
def test_damage_that_cannot_be_done_is_refused(damage, message):
    for options in ({"settings": {"robot": damage}}, {"settings": {"change": [damage]}}, {"schedule": [damage]}):
        with pytest.raises(evotick.InputError, match=message):
            evotick.adapt(still, fast=True, **options)

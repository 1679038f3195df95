"""Recovery, round a simple avoider in the fast simulator."""

import json
import re

import numpy as np
import pytest

import evotick
from champions import random_champion
from evotick_runtime.wheeled import IR_NAMES
from rigs import Collector, reflex

ROOM = {"arena": {"width_cm": 90, "height_cm": 90}, "trial.contact_ends": False}
ENCODERS = ROOM | {"robot.encoders": True}
MIRRORED = [["ir_left", "ir_right"], ["ir_front_left", "ir_front_right"]]


def damaged(damage, settings=ENCODERS, controller=reflex, **options):
    """The periods are before the fault, the minute after it, and the next."""
    schedule = [{"at_s": 20} | damage, {"at_s": 80, "learning": "on"}]
    options = {"schedule": schedule, "settings": settings, "observers": [seen := Collector()]} | options
    return evotick.adapt(controller, fast=True, seconds=140, **options), seen.ticks


@pytest.fixture(scope="module")
def healthy_score():
    return damaged({"learning": "on"}, recover=False)[0].periods[2].score


@pytest.mark.parametrize(
    ("damage", "share", "diagnosis"),
    [
        ({"reversed_motors": ["left"]}, 0.85, ["the left motor is reversed"]),
        (
            {"swapped_motors": True, "reversed_motors": ["right"]},
            0.85,
            ["the motors are swapped", "the right motor is reversed"],
        ),
        ({"wheel_gains": [1, 0.5]}, 0.4, ["the right wheel turns at 50% of its speed"]),
        ({"delay_s": 1.2}, 0.6, ["the senses are 1.2 s late"]),
        ({"inverted_sensors": ["ir_front"]}, 0.85, ["ir_front is inverted"]),
        (
            {"swapped_sensors": [["ir_front_left", "ir_front_right"]]},
            0.85,
            ["ir_front_left reads what ir_front_right should", "ir_front_right reads what ir_front_left should"],
        ),
        ({"stuck_sensors": {"ir_front_left": 0.7}}, 0.7, ["ir_front_left (is stuck at|reads) 0.7"]),
        ({"wall_colour": "black"}, 0.8, ["proximity reads [12].% of what it should"]),
    ],
    ids=str,
)
def test_it_names_the_fault_and_wins_the_score_back(damage, share, diagnosis, healthy_score):
    result, _ = damaged(damage, ENCODERS | {"robot.wheel_gains": [1, 1]})
    assert len(result.diagnosis) == len(diagnosis)
    assert all(re.match(*pair) for pair in zip(diagnosis, result.diagnosis, strict=True))
    assert result.periods[2].score > max(share * healthy_score, damaged(damage, recover=False)[0].periods[2].score)


@pytest.mark.parametrize(
    "damage",
    [{"reversed_motors": ["left"]}, {"reversed_motors": ["left", "right"]}, {"swapped_sensors": MIRRORED}],
    ids=str,
)
def test_it_recovers_with_no_encoders(damage, healthy_score):
    assert damaged(damage, ROOM)[0].periods[2].score > 0.8 * healthy_score


@pytest.mark.parametrize("settings", [ROOM, ENCODERS, ROOM | {"robot": "thymio"}, ROOM | {"robot": "khepera"}], ids=str)
def test_a_healthy_robot_concludes_nothing_and_loses_little(settings):
    scores = [
        evotick.evaluate(reflex, trials=12, settings=settings | {"score": {}, "recover": each}, workers=1).scores[
            "score"
        ]
        for each in (False, True)
    ]
    assert scores[1] > 0.96 * scores[0]
    assert not any(tick.diagnosis for tick in damaged({"learning": "on"}, settings)[1])


def test_a_failed_encoder_is_not_taken_for_a_weak_wheel(healthy_score):
    result, _ = damaged({"dead_sensors": ["wheel_right"]})
    assert result.diagnosis == ("the right wheel does not turn, or its encoder has failed",)
    assert result.periods[2].score > 0.85 * healthy_score


def test_a_repaired_robot_forgets_its_fault(healthy_score):
    schedule = [{"reversed_motors": ["left"]}, {"at_s": 40, "reversed_motors": []}, {"at_s": 60, "learning": "on"}]
    result, ticks = damaged({}, schedule=schedule)
    assert (ticks[390].diagnosis, result.diagnosis) == (("the left motor is reversed",), ())
    assert result.periods[2].score > 0.85 * healthy_score


@pytest.mark.parametrize("settings", [ENCODERS, ROOM])
@pytest.mark.parametrize("damage", [{"reversed_motors": ["right"]}, {"swapped_sensors": MIRRORED}], ids=str)
def test_probes_are_brief_on_the_spot_and_no_faster_than_the_controller(damage, settings):
    def gentle(seen):
        return {name: 0.8 * value for name, value in reflex(seen).items()}

    _, ticks = damaged(damage, settings, gentle)
    probing = np.array([tick.inner["probing"] for tick in ticks])
    places = np.array([complex(tick.inner["x_cm"], tick.inner["y_cm"]) for tick in ticks])
    spans = np.flatnonzero(np.diff(probing, prepend=0, append=0)).reshape(-1, 2)
    assert len(spans)
    for first, end in spans:
        assert end - first < (70 if settings is ENCODERS else 150)
        assert np.abs(places[first:end] - places[first]).max() < 10
    assert max(abs(value) for tick in ticks for value in tick.command.values()) <= 0.8 + 1e-9


def test_a_controller_that_asks_for_a_stop_gets_one_even_in_a_probe():
    def stopping(seen):
        return reflex(seen) if seen.t_s < 21.95 else {"left": 0, "right": 0}

    _, ticks = damaged({"reversed_motors": ["left"]}, controller=stopping)
    assert ticks[219].inner["probing"]
    assert {value for tick in ticks[220:] for value in tick.command.values()} == {0}


def test_the_state_keeps_the_conclusion_and_a_replay_gives_the_same_commands(tmp_path, caplog):
    champion = random_champion(controller="mlp", robot__encoders=True)
    options = {"fast": True, "state": tmp_path / "state.json", "settings": {"robot.swapped_motors": True}}
    options["settings"]["robot.reversed_motors"] = ["left"]
    first = evotick.adapt(champion, seconds=20, record=tmp_path / "a.mcap", **options)
    assert first.to_dict()["diagnosis"] == ["the motors are swapped", "the left motor is reversed"]
    assert "the motors are swapped; the left motor is reversed" in caplog.text
    assert list(evotick.Recording(tmp_path / "a.mcap"))[-1].diagnosis == first.diagnosis
    evotick.adapt(champion, seconds=1, record=tmp_path / "b.mcap", observers=[seen := Collector()], **options)
    assert seen.ticks[0].diagnosis == first.diagnosis
    for name in ("a.mcap", "b.mcap"):
        assert evotick.replay(tmp_path / name, controller=champion).controller.differing == 0
    state = json.loads(options["state"].read_text())
    options["state"].write_text(json.dumps(state | {"self_model": {"motor_map": [[0, 0], [0, 0]]}}))
    with pytest.raises(evotick.InputError, match="not a learned state"):
        evotick.adapt(champion, seconds=1, **options)


def test_a_fault_that_a_champion_was_evolved_with_is_left_alone():
    champion = random_champion(controller="mlp", robot={"encoders": True, "reversed_motors": ["left"], "delay_s": 0.6})
    assert evotick.adapt(champion, fast=True, seconds=20).diagnosis == ()
    mended = evotick.adapt(champion, fast=True, seconds=20, settings={"robot.reversed_motors": []})
    assert mended.diagnosis == ("the left motor is reversed",)


def test_a_bad_answer_is_still_a_fault_and_other_bodies_are_refused():
    result = evotick.adapt(lambda _: {"left": float("nan"), "right": 1}, fast=True, seconds=1)
    assert result.run.faults == 10
    body = type(
        "Heater", (evotick.Body,), {"senses": (), "commands": [evotick.Channel("heat")], "sense": None, "drive": None}
    )
    with pytest.raises(evotick.InputError, match="`left` and `right`"):
        evotick.run(reflex, robot=body(), recover=True)


def test_a_robot_that_means_to_spin_in_the_open_stays_where_it_is():
    hall = {"arena": {"width_cm": 100, "height_cm": 100, "start_cm": [50, 50]}, "vary": {}, "robot.motor_noise": 0}
    _, ticks = damaged({"learning": "on"}, hall, lambda _: {"left": -0.5, "right": 0.5})
    assert {(tick.command["left"], tick.inner["x_cm"]) for tick in ticks} == {(-0.5, 50)}


@pytest.mark.parametrize("seed", range(12))
def test_any_robot_with_any_faults_is_driven_within_its_limits_at_any_rate(seed):
    stream = np.random.default_rng(seed)
    pick = lambda *choices: choices[stream.integers(len(choices))]  # noqa: E731
    robot = {
        "model": pick("kjunior", "thymio", "khepera", "rover", "turtlebot3", "koala"),
        "encoders": pick(True, False),
    }
    robot |= {"delay_s": pick(0, 0.6, 40), "wheel_gains": pick([1, 1], [0, 0], [3, 0.5]), "packet_loss": pick(0, 0.5)}
    faults = [
        {"swapped_motors": True, "delay_s": 2.0},
        {"dead_sensors": IR_NAMES},
        {"inverted_sensors": IR_NAMES[1:], "wheel_gains": [0, 1]},
        {"stuck_sensors": dict.fromkeys(IR_NAMES, 0.5)},
        {"swapped_sensors": [IR_NAMES], "wall_colour": "black"},
    ]
    champion = random_champion(draw=seed, controller="mlp", robot=robot, arena={"width_cm": 60, "height_cm": 60})
    options = {"schedule": [pick(*faults) | {"at_s": at_s} for at_s in (0, 25)], "rate_hz": pick(1, 2.5, 10, 50)}
    result = evotick.adapt(champion, fast=True, seconds=60, observers=[seen := Collector()], **options)
    assert result.run.faults == 0
    assert max(abs(value) for tick in seen.ticks for value in tick.command.values()) <= 1

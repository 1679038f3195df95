"""The driving score, which neither shuttling nor blindness can raise."""

import numpy as np
import pytest

import evotick

EXACT = {"vary": {}, "robot.motor_noise": 0, "trial.contact_ends": False, "trial.duration_s": 10, "score": {}}
HALL = EXACT | {"arena": {"width_cm": 400, "height_cm": 400, "start_cm": [200, 200], "start_heading_deg": 0}}


def driving(left, right):
    return lambda _: {"left": left, "right": right}


def scored(controller, settings):
    return evotick.evaluate(controller, trials=2, settings=settings, workers=1)


@pytest.mark.parametrize(
    ("left", "right", "score"), [(1, 1, 1), (0.5, 0.5, 0.5), (-1, -1, -1), (0.75, 1, 0.4375), (-1, 1, 0)]
)
def test_steady_wheels_in_the_open(left, right, score):
    assert scored(driving(left, right), HALL).scores == {"score": pytest.approx(score)}


@pytest.mark.parametrize("period_s", [0.4, 2.0, 5.0])
def test_shuttling_earns_fitness_and_no_score(period_s):
    def shuttle(seen):
        return dict.fromkeys(["left", "right"], 1 if (seen.t_s + 0.01) % period_s < period_s / 2 else -1)

    result = scored(shuttle, HALL)
    assert result.fitness > 45
    assert result.scores["score"] < 0.05


@pytest.mark.parametrize(
    "blindness",
    [{"robot.dead_sensors": evotick.IR_NAMES}, {"arena.reflectance": 0.15}, {"robot.stuck_sensors": {"ir_left": 0}}],
)
def test_blindness_raises_nothing(blindness):
    beside_a_wall = HALL | {"arena.start_cm": [200, 385]}
    sighted, blind = (scored(driving(1, 1), beside_a_wall | each) for each in ({}, blindness))
    assert (blind.scores, blind.fitness) == (sighted.scores, sighted.fitness)
    assert 0.4 < blind.scores["score"] < 0.6


def test_the_true_proximity_is_what_sound_sensors_read():
    for model in ("kjunior", "thymio", "khepera"):
        settings = {"score": {}, "robot": model, "robot.ir_noise": 0, "robot.ir_gain": 1, "robot.jitter_s": 0}
        run = evotick.simulate(driving(1, 0.95), settings=settings)
        assert run.proximity.max() > 0.5
        np.testing.assert_array_equal(run.lived(run.proximity), run.lived(run.ir.max(axis=1)))


def test_each_window_has_its_mean_and_contact_scores_nothing():
    settings = HALL | {"arena.start_cm": [345, 200], "score.windows_s": [[0, 4], [7, 10]]}
    assert scored(driving(1, 1), settings).to_dict().items() >= {"score_0_to_4_s": 1, "score_7_to_10_s": 0}.items()
    with pytest.raises(evotick.InputError, match=r"\[7, 11\] must be .* within a trial"):
        scored(driving(1, 1), settings | {"score.windows_s": [[7, 11]]})


def test_it_can_be_the_fitness_and_the_tasks_bar_then_goes(tmp_path):
    settings = {"score.as_fitness": True, "trial.duration_s": 10, "trial.average": "mean"}
    result = evotick.evolve(out=tmp_path, controller="mlp", generations=3, settings=settings, workers=1, progress=False)
    again = evotick.evaluate(result.champion, workers=1)
    assert result.success is again.success_rate is None
    assert again.fitness == pytest.approx(again.scores["score"])

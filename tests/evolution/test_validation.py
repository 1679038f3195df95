import numpy as np
import pytest

import evotick
from champions import QUICK_DEFAULT, random_champion
from evaluators import evaluator_of
from evotick_evolution.evaluation.streams import StreamId
from evotick_evolution.evaluation.validation import validate
from evotick_evolution.tasks.base import Task


def validated(task, reach_chance, stream):
    """For a stand-in genome, whose chance of reaching the goal may depend on the step."""
    evaluate = evaluator_of(lambda _g, _t, scenario: stream.random() < reach_chance(scenario.trial.step_s), task)
    return validate(evaluate, None, evaluate.scenario.search.extra_validation_sets())


def test_the_first_of_slowly_improving_candidates_to_pass_also_passes_the_test():
    stream, passed_test = np.random.default_rng(0), []
    for _ in range(40):
        for chance in np.linspace(0.85, 1, 60):
            if validated("light-switch", lambda _: chance, stream).passed:  # noqa: B023
                break
        passed_test += list(stream.binomial(180, chance, 100) >= 0.9 * 180)
        assert chance < 0.99
    assert np.mean(passed_test) >= 0.95


def test_a_hopeless_candidate_costs_one_round_and_a_sure_one_the_least():
    stream = np.random.default_rng(0)
    assert validated("light-switch", lambda _: 0.5, stream)[:2] == (False, 48)
    assert validated("light-switch", lambda _: 1.0, stream)[:2] == (True, 300)


@pytest.mark.parametrize(("live_chance", "passed"), [(0.99, True), (0.85, False)])
def test_a_candidate_must_succeed_at_the_live_rate_too(live_chance, passed):
    assert validated("homing", {0.6: 1.0, 0.2: live_chance}.get, np.random.default_rng(0)).passed == passed


def test_the_reported_figures_come_from_trials_that_decided_nothing(tmp_path, monkeypatch):
    played, play = [], Task.make_env
    monkeypatch.setattr(Task, "make_env", lambda *args: played.extend(t.key for t in args[3]) or play(*args))
    monkeypatch.setattr("evotick.commands.evolve.write_report", lambda *_: None)
    settings = QUICK_DEFAULT | {"success": {"fitness": 1, "squares": 0, "crashes": 4}}
    result = evotick.evolve(out=tmp_path, settings=settings, workers=1, progress=False)
    deciding, test = played[1 : -result.trials], played[-result.trials :]
    assert result.success
    assert {key[1] for key in test} == {StreamId.TEST}
    assert StreamId.TEST not in {key[1] for key in deciding}


def test_with_no_bar_there_is_no_success_rate(tmp_path):
    result = evotick.evolve("predator-prey", out=tmp_path, generations=1, settings=QUICK_DEFAULT, workers=1)
    assert result.success is None
    for file in ("champion.json", "rival.json"):
        assert evotick.evaluate(tmp_path / file, trials=2, workers=1).success_rate is None


def test_a_tasks_bar_does_not_judge_another_fitness():
    options = {"trials": 2, "workers": 1, "fitness": lambda run: np.full(run.running.shape[1], 1000.0)}
    champion = random_champion(controller="mlp", trial__duration_s=1, success__squares=0)
    assert evotick.evaluate(champion, **options).success_rate is None
    assert evotick.evaluate(champion, settings={"success.fitness": 999}, **options).success_rate == 1

import numpy as np

from evaluators import evaluator_of
from evotick_evolution.evaluation.streams import StreamId
from evotick_evolution.searches.racing import Race


def raced(settings, genomes, score_of):
    evaluate = evaluator_of(
        lambda genome, trial, _: score_of(*genome, trial), settings={"controller": "mlp"} | settings
    )
    race = Race(evaluate, [[each] for each in genomes], 0)
    race.first_round(evaluate.trials())
    return race, evaluate


def test_successive_halving_unmasks_luck_and_always_admits_the_incumbent():
    # The better a genome really is, the worse its luck in the first round.
    race, evaluate = raced({}, range(5), lambda skill, trial: -skill if trial.key[1] == StreamId.TRAINING else skill)
    assert np.ravel(race.ranked()).tolist() == [0, 1, 2, 3, 4]
    race.successive_halving([[4]], size=3, sets=2, rounds=2)
    assert np.ravel(race.ranked()).tolist() == [4, 1, 0, 2, 3]
    assert evaluate.evaluations == 5 + 3 * 2 + 2 * 4


def test_only_a_genome_in_doubt_gets_more_trials():
    settings = {"trial.count": 3, "trial.max_count": 24}
    _, evaluate = raced(settings, [0.0, 0.5], lambda spread, trial: 1 + spread * (-1) ** trial.key[-1])
    assert evaluate.evaluations == 1 + 24 / 6

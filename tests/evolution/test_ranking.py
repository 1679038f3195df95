import numpy as np

from evotick_evolution.evaluation.scores import Scores
from evotick_evolution.runs.loading import load_experiment
from evotick_evolution.searches.racing import Ranking
from evotick_evolution.searches.state import Progress, StreamId, fresh_trials


def scorer(score_of):
    def score(genomes, trials):
        table = np.array([[score_of(genome[0], trial) for trial in trials] for genome in genomes], float)
        return Scores(table, table, *[np.zeros_like(table)] * 5)

    return score


def first_round(settings, genomes, score):
    experiment = load_experiment("avoid", {"controller": "mlp"} | settings)
    ranking, trials = Ranking(experiment, score), fresh_trials(1, StreamId.TRAINING, 1, experiment.trial.count)
    return ranking, ranking.first_round(genomes, score(genomes, trials), 1)


def test_finals_unmask_luck_and_always_admit_the_last_best():
    genomes = np.arange(5.0)[:, None]
    # The better a genome really is, the worse its luck in the first round.
    score = scorer(lambda skill, trial: -skill if trial.key[1] == StreamId.TRAINING else skill)
    ranking, first = first_round({"search.finalists": 3, "search.final_rounds": 2}, genomes, score)
    final = ranking.finals(genomes, first, Progress(genomes[[4]], 1))
    assert (first.order.tolist(), final.order.tolist()) == ([0, 1, 2, 3, 4], [4, 1, 0, 2, 3])
    assert final.evaluations == 5 + 3 * 2 + 2 * 4


def test_only_a_genome_in_doubt_gets_more_trials():
    score = scorer(lambda spread, trial: 1 + spread * (-1) ** trial.key[-1])
    _, standing = first_round({"trial.count": 3, "trial.max_count": 24}, np.array([[0.0], [0.5]]), score)
    assert standing.evaluations == 1 + 24 / 6

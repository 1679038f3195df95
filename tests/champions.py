"""Controllers for tests that need one of a kind, and not a good one."""

import numpy as np

from evotick_evolution.runs.champion import Champion
from evotick_evolution.runs.loading import load_experiment
from evotick_evolution.tasks.registry import task_named

QUICK = {"trial.duration_s": 10, "trial.count": 2, "search.population": 8, "success.sets": 2}
QUICK_DEFAULT = QUICK | {
    "search.final_sets": 1,
    "search.parents": 2,
    "search.warm_up_generations": 2,
    "search.heat_sets": 2,
    "search.patience": 2,
}


def random_champion(task="avoid", draw=1, **settings):
    experiment = load_experiment(task, {key.replace("__", "."): value for key, value in settings.items()})
    experiment = task_named(task).prepare(experiment)
    return Champion(experiment, experiment.kind.paper_initial(np.random.default_rng(draw)))

"""MAP-Elites on evotick's evaluator, with two behaviour measures of our own. Needs `pip install ribs`."""

from ribs.archives import GridArchive
from ribs.emitters import GaussianEmitter
from ribs.schedulers import Scheduler

import evotick


def squares(run):
    return run.squares_visited()


def leftward(run):
    return (run.wheels[:, 1] - run.wheels[:, 0]).mean(axis=0)


settings = {"controller": {"kind": "mlp", "hidden": []}}
with evotick.Evaluator("avoid", settings=settings, measures=[squares, leftward]) as evaluator:
    archive = GridArchive(solution_dim=evaluator.size, dims=[10, 10], ranges=[(0, 100), (-0.5, 0.5)], seed=1)
    emitter = GaussianEmitter(archive, sigma=0.7, x0=[0.0] * evaluator.size, batch_size=32, seed=1)
    scheduler = Scheduler(archive, [emitter])
    for _ in range(30):
        result = evaluator(scheduler.ask())
        scheduler.tell(result.score, result.measures.mean(axis=1))

print(len(archive), archive.stats.obj_max)

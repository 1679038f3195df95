"""Hand a study's runs to a pool, chunk by chunk, and save what comes back."""

from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from concurrent.futures.process import BrokenProcessPool
from typing import NamedTuple

from evotick_evolution.studies.attachments import attachments_for
from evotick_evolution.studies.folder import Run, StudyFolder, tests_of
from evotick_evolution.studies.jobs import Chunk, Finished, Job, TestRunner
from evotick_evolution.studies.plan import Plan, seeded
from evotick_evolution.studies.pools import Pool
from evotick_evolution.tasks.base import NAMED
from evotick_runtime.errors import DeviceError
from evotick_runtime.logs import log

_MAX_LOSSES = 3
_LOOK_AGAIN_S = 2.0


class Outcome(NamedTuple):
    run: Run
    finished: Finished


def runs_of(plan: Plan) -> list[Run]:
    return [
        Run(condition, seed, stage)
        for condition in plan.conditions
        for seed in plan.seeds
        for stage in range(1, len(condition.stages) + 1)
    ]


def schedule_runs(
    plan: Plan, folder: StudyFolder, pool: Pool, run_test: TestRunner, ships_data: bool, on_finish: Callable[[], None]
) -> list[Outcome]:
    attachments = {
        each.name: attachments_for([*each.stages, *(test.experiment for test in each.tests)] * ships_data)
        for each in plan.conditions
    }
    ready = deque(Run(condition, seed, 1) for seed in plan.seeds for condition in plan.conditions)
    running: dict[Future[Chunk], Run] = {}
    results: dict[tuple[str, int, int], Finished] = {}
    losses = Counter[tuple[str, int, int]]()

    def finish(run: Run, finished: Finished) -> None:
        results[_key(run)] = finished
        on_finish()
        if run.stage < len(run.condition.stages):
            ready.appendleft(run._replace(stage=run.stage + 1))

    while ready or running:
        room = pool.room()
        while ready and len(running) < room:
            if finished := folder.result(run := ready.popleft()):
                finish(run, finished)
                continue
            earlier = folder.checkpoint(run._replace(stage=run.stage - 1))
            experiment = seeded(run.condition.stages[run.stage - 1], run.seed)
            task, own = run.condition.tasks[run.stage - 1], attachments[run.condition.name]
            definitions = [
                (stage.controller, stage.search, stage.robot, NAMED.get(stage.task)) for stage in run.condition.stages
            ]
            job = Job(experiment, task, folder.checkpoint(run), earlier, tests_of(run), run_test, own, definitions)
            running[pool.submit(job)] = run
        for future in wait(running, _LOOK_AGAIN_S, FIRST_COMPLETED).done:
            run = running.pop(future)
            if isinstance(future.exception(), BrokenProcessPool):
                losses[_key(run)] += 1
                if losses[_key(run)] == _MAX_LOSSES:
                    raise DeviceError(
                        f"workers keep dying on {run.condition.name!r}, seed {run.seed}; check the memory"
                    )
                log.warning("a worker died, so its run goes back to its checkpoint", seed=run.seed)
                ready.appendleft(run)
                continue
            folder.save(run, made := future.result())
            if made.finished:
                finish(run, made.finished)
            else:
                ready.appendleft(run)
    return [Outcome(run, results[_key(run)]) for run in runs_of(plan)]


def _key(run: Run) -> tuple[str, int, int]:
    return run.condition.name, run.seed, run.stage

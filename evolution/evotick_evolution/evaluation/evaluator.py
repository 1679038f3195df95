"""Score genomes: cut the work into batches, roll each out, and put the results together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import accumulate
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from evotick_evolution.envs import vary
from evotick_evolution.envs.base import MakeEnv
from evotick_evolution.envs.open_loop import Probe
from evotick_evolution.envs.scenario import Scenario
from evotick_evolution.envs.trajectory import Trajectory, joined
from evotick_evolution.evaluation.backends import Backend, Batch, Measures, Play, Result
from evotick_evolution.evaluation.scores import Scores, concatenated
from evotick_evolution.evaluation.streams import StreamId, fresh_trials
from evotick_evolution.kinds.base import Genome, Genomes, Kind, stacked
from evotick_evolution.tasks.base import Task
from evotick_runtime.arrays import Floats
from evotick_runtime.controllers.batch import BatchController
from evotick_sims.trials import Trial

TRIALS_AN_EVALUATION = 6
"""As in the paper. A genome that is given fewer still costs a whole evaluation."""

Apply = Callable[[Scenario, Play[Result], Sequence[Batch]], list[Result]]
Reduce = Callable[[Trajectory, BatchController], Result]


@dataclass
class Cost:
    trials: int = 0


@dataclass(frozen=True)
class Evaluator:
    """What a search scores its genomes with. Evaluations are counted here, and nowhere else."""

    scenario: Scenario
    task: Task
    backend: Backend
    generation: int = 0
    cost: Cost = field(default_factory=Cost)
    """Shared with every evaluator that is made from this one."""

    def __call__(self, genomes: Genomes, trials: Sequence[Trial] = (), after: int = 0) -> Scores:
        """Every genome meets the same trials: by default, this generation's. Each has had `after` trials before."""
        trials = trials or self.trials()
        self._count(len(genomes), len(trials), after)
        return self._scores(self.backend.measure, self.task.make_env, partial(_measures, self.task), genomes, trials)

    @property
    def kind(self) -> Kind:
        """What makes, mutates and crosses the genomes."""
        return self.scenario.kind

    @property
    def evaluations(self) -> float:
        """The run's cost so far."""
        return self.cost.trials / TRIALS_AN_EVALUATION

    def on(self, scenario: Scenario) -> Self:
        """For another world or other opponents, with the same count."""
        return replace(self, scenario=scenario)

    def trials(self, count: int | None = None, stream_id: StreamId = StreamId.TRAINING) -> list[Trial]:
        """This generation's; by default, one set for training."""
        return fresh_trials(self.scenario.seed, stream_id, self.generation, count or self.scenario.trial.count)

    def probe(self, probe: Probe, genomes: Genomes) -> Floats:
        """The answers, with genomes and cases as their first two axes."""
        self._count(len(genomes), 1)
        nominal = self.on(vary.only_obstacles(self.scenario))
        return nominal._scores(
            self.backend.map, probe.make_env, lambda run, _: {"": probe.answers(run)}, genomes, probe.trials
        )[""]

    def trajectory(self, genome: Genome, trials: Sequence[Trial]) -> Trajectory:
        """Every step of one genome's trials."""
        return replace(joined(self.trajectories(genome, trials)), scenario=self.scenario)

    def trajectories(self, genome: Genome, trials: Sequence[Trial]) -> list[Trajectory]:
        """The same, batch by batch. Each has the arena's size and zones that its trials drew."""
        self._count(1, len(trials))
        ((_, runs),) = self._grid(
            self.backend.map, self.task.make_env, _without_scenario, [genome], trials, only_ir=False
        )
        firsts = accumulate((run.running.shape[1] for run in runs), initial=0)
        return [
            replace(run, scenario=vary.for_batch(self.scenario, trials[n]))
            for run, n in zip(runs, firsts, strict=False)
        ]

    def _count(self, genomes: int, trials: int, after: int = 0) -> None:
        paid = max(after, TRIALS_AN_EVALUATION) if after else 0
        self.cost.trials += genomes * (max(after + trials, TRIALS_AN_EVALUATION) - paid)

    def _scores(
        self,
        apply: Apply[Measures],
        make_env: MakeEnv,
        reduce: Reduce[Measures],
        genomes: Genomes,
        trials: Sequence[Trial],
    ) -> Scores:
        def by_genome(count: int, measures: Measures) -> Scores:
            shaped = {name: values.reshape(count, -1, *values.shape[1:]) for name, values in measures.items()}
            return Scores(shaped, self.scenario.trial.average)

        grid = self._grid(apply, make_env, reduce, genomes, trials, only_ir=self.task.reads_only_ir)
        return concatenated([concatenated([by_genome(count, part) for part in row], 1) for count, row in grid], 0)

    def _grid(
        self,
        apply: Apply[Result],
        make_env: MakeEnv,
        reduce: Reduce[Result],
        genomes: Genomes,
        trials: Sequence[Trial],
        *,
        only_ir: bool,
    ) -> list[tuple[int, list[Result]]]:
        """For each group of genomes, its size and its result on each group of trials."""
        alike = vary.batches(self.scenario, trials)
        genomes_each, trials_each = self.backend.batch_shape(self.scenario, len(genomes), max(map(len, alike)))
        groups = [stacked(genomes[first : first + genomes_each]) for first in range(0, len(genomes), genomes_each)]
        trial_groups = [own[first : first + trials_each] for own in alike for first in range(0, len(own), trials_each)]
        batches = [(some, few) for some in groups for few in trial_groups]
        play = partial(_play, self.scenario, make_env, reduce, only_ir)
        results = iter(apply(self.scenario, play, batches))
        return [(len(some), [next(results) for _ in trial_groups]) for some in groups]


def _play(
    scenario: Scenario,
    make_env: MakeEnv,
    reduce: Reduce[Result],
    only_ir: bool,
    controllers: BatchController,
    genomes: Genomes,
    trials: Sequence[Trial],
) -> Result:
    from evotick_evolution.envs.rollout import rollout  # Late, as a live run must not wait for numba.

    scenario = vary.for_batch(scenario, trials[0])
    return reduce(rollout(scenario, *make_env(scenario, genomes, trials), controllers, only_ir), controllers)


def _without_scenario(run: Trajectory, _controllers: BatchController) -> Trajectory:
    """It may hold a script's classes, of which a worker has only copies."""
    return replace(run, scenario=None)  # type: ignore[arg-type]


def _measures(task: Task, run: Trajectory, controllers: BatchController) -> dict[str, NDArray[Any]]:
    unsettled = np.zeros(run.running.shape[1], np.int64) + controllers.unsettled_steps()
    return task.measure(run) | {"unsettled_steps": unsettled}

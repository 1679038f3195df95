"""`adapt`: a run with learning, scoring and changes to the world."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
from msgspec import structs

from evotick.commands.observers import observers_for
from evotick.commands.other_body import warn_of_other_body
from evotick.commands.recovery import check_wheeled, model_of, recovering, recovery_scene
from evotick.commands.scenes import arena_scene, filter_scene
from evotick.devices.connection import Devices
from evotick.devices.emulation import trial_of
from evotick_evolution.adaptation.autosave import Autosave, load_learned
from evotick_evolution.adaptation.learner import Learned, Learner
from evotick_evolution.adaptation.on_board import ScoredBody
from evotick_evolution.adaptation.online_score import OnlineScorer
from evotick_evolution.adaptation.periods import Period, merged
from evotick_evolution.adaptation.perturbed_body import PerturbedBody
from evotick_evolution.adaptation.schedules import read_schedule
from evotick_evolution.config import Overrides
from evotick_evolution.envs.trajectory import FitnessFunction
from evotick_evolution.envs.vary import drawn
from evotick_evolution.runs.given import AnyController, GivenChampion, champion_of
from evotick_evolution.runs.loading import TaskOrFile
from evotick_evolution.runs.own_fitness import task_of
from evotick_runtime.clocks import VirtualClock, check_schedule
from evotick_runtime.errors import InputError
from evotick_runtime.interfaces import Observer
from evotick_runtime.loop import run_loop
from evotick_runtime.output import claim_file
from evotick_runtime.process.blocking import blocking
from evotick_runtime.process.stopping import StopRequest
from evotick_runtime.summary import Summary
from evotick_runtime.wheeled import WHEEL_SPEED_NAMES


@dataclass(frozen=True)
class Adapted:
    run: Summary
    fitness: float | None
    """None on a named robot, whose place is not known."""
    score: float | None
    """The driving score: from the true world in the simulator, and from its own senses on a named robot."""
    periods: Sequence[Period]

    @property
    def diagnosis(self) -> Sequence[str]:
        """What the robot had concluded about itself by the end."""
        return self.run.diagnosis

    def to_dict(self) -> dict[str, Any]:
        periods = [period._asdict() for period in self.periods]
        return self.run.to_dict() | {"fitness": self.fitness, "score": self.score, "periods": periods}

    def __str__(self) -> str:
        lines = [
            f"{each.seconds:8g} s: score {each.score:.3f}"
            + ("" if each.fitness is None else f", fitness {each.fitness:.4g}")
            for each in self.periods
        ]
        return "\n".join([str(self.run), *lines])


async def adapt_async(
    champion: AnyController,
    task: TaskOrFile | None = None,
    *,
    robot: str | None = None,
    camera: str | None = None,
    schedule: str | Path | Sequence[Mapping[str, Any]] | None = None,
    state: str | Path | None = None,
    recover: bool = True,
    fast: bool = False,
    rate_hz: float | None = None,
    seconds: float | None = None,
    record: str | Path | None = None,
    dashboard: bool = False,
    port: int = 0,
    seed: int | None = None,
    fitness: FitnessFunction | None = None,
    settings: Overrides = (),
    observers: Sequence[Observer] = (),
    stop: StopRequest | None = None,
) -> Adapted:
    """Run a champion, a function or a `Controller` on a simulated robot or the one at `robot`, while things change.

    `schedule` is a file, or a list of changes such as `{"at_s": 20, "wheel_gains": [1, 0.5]}`.
    Without one, a simulated robot meets its experiment's own changes.
    With `recover`, it looks for faults in the robot and makes up for them.
    What it learns is kept in the file `state`, and continued from there. `fast` does not wait for real time.
    """
    check_schedule(rate_hz, seconds)
    champion = champion_of(champion, task, settings)
    experiment, trial = champion.experiment, trial_of(champion.experiment, seed)
    if fast and robot is not None:
        raise InputError("only a simulated robot can run faster than real time; leave out one or the other")
    if camera is not None and robot is None:
        raise InputError("a simulated robot has its own camera; name the robot too, or leave the camera out")
    devices = Devices(robot, None, camera, wishes=WHEEL_SPEED_NAMES)
    devices.to_emulate([champion])
    warn_of_other_body(champion, robot)
    with claim_file(Path(state), may_exist=True) if state else nullcontext():
        learned = load_learned(Path(state), champion, recover) if state else None
        learner = Learner(champion, trial.key[0], learned)
        controller = champion.live() if isinstance(champion, GivenChampion) else champion.with_inputs(learner)
        self_model, model = learned.self_model if learned else None, model_of(robot, experiment)
        recovery = recovering(controller, experiment, model, self_model) if recover else None
        world = None if robot else OnlineScorer(champion, task_of(experiment, fitness), trial)
        scorer = world or ScoredBody(devices.body([champion], trial.key[0]))
        body = PerturbedBody(
            scorer if isinstance(scorer, ScoredBody) else scorer.robot,
            experiment,
            world is not None,
            learner.life,
            scorer.change,
        )
        check_wheeled(body)

        def learned_now() -> Learned:
            return structs.replace(learner.learned(), self_model=recovery.model if recovery else self_model)

        if autosave := Autosave(Path(state), learned_now) if state else None:
            learner.before_reset = autosave.keep_copy
        if schedule:
            body.schedule(read_schedule(schedule), schedule if isinstance(schedule, str | Path) else "schedule")
        elif world:
            body.schedule(drawn(experiment, trial).change, "the experiment")
        scene = arena_scene(drawn(experiment, trial)) if world else devices.scene([champion])
        scene |= {"seed": trial.key[0], "learned": msgspec.to_builtins(learned), "changeable": True}
        scene |= recovery_scene(model, self_model) if recover else {}
        watchers = observers_for(
            record=Path(record) if record else None, dashboard=dashboard, port=port, on_change=body.ask
        )
        summary = await run_loop(
            body,
            recovery or controller,
            rate_hz=rate_hz or experiment.rate_hz,
            seconds=experiment.trial.duration_s if fast and seconds is None else seconds,
            clock=VirtualClock() if fast else None,
            observers=[*filter(None, [world]), *watchers, *filter(None, [autosave]), *observers],
            scene=scene | filter_scene(experiment, champion.filter_genes),
            stop=stop,
            inspect=world.inspect if world else None,
            diagnosis=recovery.diagnosis if recovery else None,
        )
    periods = scorer.periods.ended
    _, mean_fitness, score = merged(periods) if periods else (0, None, None)
    return Adapted(summary, mean_fitness, score, periods)


adapt = blocking(adapt_async)

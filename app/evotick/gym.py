"""Gymnasium environments. Importing this registers `evotick/Avoid-v0`, the other tasks and `Experiment-v0`."""

from collections.abc import Sequence
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from evotick.devices.emulation import beyond_protocols
from evotick_evolution.config import Overrides
from evotick_evolution.envs.trajectory import FitnessFunction
from evotick_evolution.envs.vary import for_batch
from evotick_evolution.envs.vector import VectorSimulation
from evotick_evolution.runs.champion import Champion
from evotick_evolution.runs.experiment import Experiment
from evotick_evolution.runs.given import without_filters
from evotick_evolution.runs.loading import DEFAULT_TASK, TaskOrFile, changed, load_experiment
from evotick_evolution.runs.policy import Policy, policy_champion
from evotick_evolution.tasks.registry import all_tasks, task_named
from evotick_runtime.arrays import Flags
from evotick_runtime.controllers.inputs import required_channels
from evotick_runtime.errors import InputError
from evotick_runtime.perception.retina import COLUMNS, ROWS
from evotick_runtime.wheeled import WHEEL_SPEED_NAMES
from evotick_sims.trials import Trial


class RobotVectorEnv(VectorEnv[Any, Any, Any]):
    """All the robots step in one call of the simulator.

    `reward` takes a `Trajectory` of two steps, the start and the latest, and returns shape (2, robots) or (robots,).
    `info` holds each robot's `x_cm`, `y_cm`, `heading_rad`, `touching`, wheels and the rules' variables.
    """

    metadata: ClassVar[dict[str, Any]] = {"autoreset_mode": AutoresetMode.NEXT_STEP}  # type: ignore[misc]

    def __init__(
        self,
        task: TaskOrFile,
        num_envs: int = 1,
        settings: Overrides = (),
        render_mode: None = None,
        max_episode_steps: int | None = None,
        reward: FitnessFunction | None = None,
    ) -> None:
        if render_mode is not None:
            raise InputError(f"these environments are not drawn, so render_mode must be None, not {render_mode!r}")
        experiment = load_experiment(task, settings)
        experiment.required_arena()
        if experiment.recover:
            raise InputError("these environments have no recovery; turn it on when you run or evaluate the policy")
        goal = task_named(experiment.task)
        if (rewards := reward or (None if experiment.has_other_fitness else goal.rewards)) is None:
            raise InputError("this experiment has no reward for each step; pass a function as `reward=`")
        apart = [
            *experiment.vary.keys() - for_batch(experiment, Trial((0,))).vary,
            *["[[change]]"] * bool(experiment.change),
        ]
        if apart and num_envs > 1:
            raise InputError(f'robots that step together cannot differ by {min(apart)}; use vectorization_mode="sync"')
        if max_episode_steps is not None and 0 < max_episode_steps < experiment.trial.steps:
            experiment = changed(experiment, {"trial.duration_s": max_episode_steps * experiment.trial.step_s})
        self._experiment, self.num_envs = without_filters(goal.prepare(experiment)), num_envs
        self._over: Flags | None = None
        self._rewards, self._rules = rewards, goal.rules
        low, high = np.array(_limits(self._experiment), np.float32).reshape(-1, 2).T
        senses = Box(low, high, dtype=np.float32)
        view = Box(0, 255, (ROWS, COLUMNS, 3), np.uint8)
        self.single_observation_space = Dict(senses=senses, view=view) if experiment.camera else senses
        self.single_action_space = Box(-1, 1, (len(experiment.controller.outputs),), np.float32)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """One seed gives robot `n` the seed `seed + n`. `options["reset_mask"]` picks the robots that start again."""
        seeds = self._each_robots(seed)
        chosen = np.asarray((options or {}).get("reset_mask", np.ones(self.num_envs, np.bool_)))
        if chosen.shape != (self.num_envs,) or chosen.dtype != np.bool_:
            raise InputError(f"reset_mask must hold {self.num_envs} booleans")
        if chosen.all():
            super().reset(seed=seeds[0])
            drawn = self.np_random.integers(2**63, size=self.num_envs).tolist()
            self._episodes = VectorSimulation(
                self._experiment, self._rules, [drawn[n] if own is None else own for n, own in enumerate(seeds)]
            )
            self._over = ~chosen
        else:
            self._over = self._restarted(chosen, seeds) & ~chosen
        return self._observation(), self._info()

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        """A robot whose trial ended on the last step starts again on this one."""
        if self._over is None:
            raise InputError("call `reset` before `step`")
        run = self._episodes.step(np.asarray(actions, np.float64).reshape(self.action_space.shape or ()))
        if (rewards := np.asarray(self._rewards(run), np.float64)).shape not in (run.running.shape, (self.num_envs,)):
            raise InputError(f"the reward has shape {rewards.shape}; return (steps, robots) or (robots,)")
        rewards = np.atleast_2d(rewards)[-1]
        simulation = self._episodes.simulation
        ended, timed_out = (
            ~simulation.active,
            simulation.active & (simulation.steps_taken >= self._experiment.trial.steps),
        )
        again = self._restarted(self._over)
        self._over = (ended | timed_out) & ~again
        return self._observation(), rewards * ~again, ended & ~again, timed_out & ~again, self._info()

    def _each_robots(self, seed: int | Sequence[int | None] | None) -> list[int | None]:
        if seed is None or isinstance(seed, int | np.integer):
            return [None if seed is None else int(seed) + robot for robot in range(self.num_envs)]
        if len(seed) != self.num_envs:
            raise InputError(f"give one seed, or one for each of the {self.num_envs} robots")
        return [None if own is None else int(own) for own in seed]

    def _restarted(self, chosen: Flags, seeds: Sequence[int | None] = ()) -> Flags:
        """Return whose trials were over before this."""
        if self._over is None:
            raise InputError("the first `reset` must be of all the robots")
        if chosen.any():
            if self._experiment.rival:
                raise InputError("a bout with a rival has ended; call `reset`")
            self._episodes.restart(chosen, seeds)
        return self._over

    def _info(self) -> dict[str, Any]:
        simulation = self._episodes.simulation
        info: dict[str, Any] = dict(zip(simulation.variables, simulation.inspect().copy(), strict=True))
        info["touching"] = info["touching"] > 0
        return info | {f"_{name}": np.ones(self.num_envs, np.bool_) for name in info}

    def _observation(self) -> Any:
        senses = self._episodes.senses().astype(np.float32)
        return {"senses": senses, "view": self._episodes.views()} if self._experiment.camera else senses


class RobotEnv(gymnasium.Env[Any, Any]):
    """One robot, as in `RobotVectorEnv`."""

    def __init__(
        self,
        task: TaskOrFile,
        settings: Overrides = (),
        render_mode: None = None,
        reward: FitnessFunction | None = None,
    ) -> None:
        self._one = RobotVectorEnv(task, 1, settings, render_mode, reward=reward)
        self.observation_space, self.action_space = (self._one.single_observation_space, self._one.single_action_space)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self._one.np_random = self.np_random
        observation, info = self._one.reset(seed=seed)
        return _first(observation), _first(info)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        observation, rewards, ended, timed_out, info = self._one.step(action)
        return _first(observation), float(rewards[0]), bool(ended[0]), bool(timed_out[0]), _first(info)


def policy(function: Policy, task: TaskOrFile = DEFAULT_TASK, *, settings: Overrides = ()) -> Champion:
    """Make a champion of a function from an observation to an action, for `run`, `evaluate` and `adapt`.

    It is given the observations of the environment with this task and these settings.
    """
    return policy_champion(function, load_experiment(task, settings))


def _limits(experiment: Experiment) -> list[tuple[float, float]]:
    """Of each input. Only wheel speeds and a user's own sensors and variables can be outside 0 to 1."""
    own = [*beyond_protocols(experiment, required_channels(experiment.controller.inputs)), *WHEEL_SPEED_NAMES]
    return [
        (-np.inf, np.inf) if {*required_channels([text])} & {*own} else (0, 1) for text in experiment.controller.inputs
    ]


def _first(batch: Any) -> Any:
    if not isinstance(batch, dict):
        return batch[0]
    return {name: values[0] for name, values in batch.items() if not name.startswith("_")}


gymnasium.register(
    "evotick/Experiment-v0",
    "evotick.gym:RobotEnv",
    vector_entry_point="evotick.gym:RobotVectorEnv",
    kwargs={"task": DEFAULT_TASK},
)
for _name, _task in all_tasks().items():
    if _task.rewards:
        gymnasium.register(
            f"evotick/{_name.title().replace('-', '')}-v0",
            "evotick.gym:RobotEnv",
            # Rivals cannot start again one by one, so Gymnasium steps those environments in turn.
            vector_entry_point=None if load_experiment(_name).rival else "evotick.gym:RobotVectorEnv",
            kwargs={"task": _name},
        )

"""Gymnasium environments. Importing this registers `evotick/Avoid-v0` and the other robot tasks."""

from pathlib import Path
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from evotick_evolution.episodes import Episodes, plain_inputs
from evotick_evolution.loading import load_experiment
from evotick_evolution.settings import Overrides
from evotick_evolution.tasks.registry import all_tasks, task_named
from evotick_runtime.errors import InputError
from evotick_runtime.perception.retina import COLUMNS, ROWS


class RobotVectorEnv(VectorEnv[Any, Any, Any]):
    """All the robots step in one call of the simulator."""

    metadata: ClassVar[dict[str, Any]] = {"autoreset_mode": AutoresetMode.NEXT_STEP}  # type: ignore[misc]

    def __init__(self, task: str | Path, num_envs: int = 1, settings: Overrides = ()) -> None:
        experiment = load_experiment(task, settings)
        self._task = task_named(experiment.task)
        if self._task.rewards is None:
            raise InputError(f"the {experiment.task} task has no reward for each step, so it has no environment")
        self._experiment, self.num_envs = self._task.prepare(experiment), num_envs
        senses = Box(0, 1, (len(plain_inputs(experiment)),), np.float32)
        view = Box(0, 255, (ROWS, COLUMNS, 3), np.uint8)
        self.single_observation_space = Dict(senses=senses, view=view) if experiment.camera else senses
        self.single_action_space = Box(-1, 1, (2,), np.float32)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self._episodes = Episodes(self._experiment, self._task, self.num_envs, int(self.np_random.integers(2**63)))
        self._over = np.zeros(self.num_envs, np.bool_)
        return self._observation(), {}

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        rewards, ended, timed_out = self._episodes.step(np.asarray(actions, np.float64).reshape(self.num_envs, 2))
        if (again := self._over).any():
            if self._experiment.rival:
                raise InputError("a bout with a rival has ended; call `reset`")
            self._episodes.restart(again)
        self._over = (ended | timed_out) & ~again
        return self._observation(), rewards * ~again, ended & ~again, timed_out & ~again, {}

    def _observation(self) -> Any:
        senses = self._episodes.senses().astype(np.float32)
        return {"senses": senses, "view": self._episodes.views()} if self._experiment.camera else senses


class RobotEnv(gymnasium.Env[Any, Any]):
    def __init__(self, task: str | Path, settings: Overrides = ()) -> None:
        self._one = RobotVectorEnv(task, 1, settings)
        self.observation_space, self.action_space = (
            self._one.single_observation_space,
            self._one.single_action_space,
        )

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self._one.np_random = self.np_random
        return _first(self._one.reset()[0]), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        observation, rewards, ended, timed_out, _ = self._one.step(action)
        return _first(observation), float(rewards[0]), bool(ended[0]), bool(timed_out[0]), {}


def _first(batch: Any) -> Any:
    return {name: values[0] for name, values in batch.items()} if isinstance(batch, dict) else batch[0]


for _name, _task in all_tasks().items():
    if _task.rewards:
        gymnasium.register(
            f"evotick/{_name.title().replace('-', '')}-v0",
            "evotick.gym:RobotEnv",
            # Rivals cannot start again one by one, so Gymnasium steps those environments in turn.
            vector_entry_point=None if load_experiment(_name).rival else "evotick.gym:RobotVectorEnv",
            kwargs={"task": _name},
        )

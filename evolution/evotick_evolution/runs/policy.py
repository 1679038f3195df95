"""A policy that was trained in Gymnasium, as a champion: it gets the same observation from any body."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from evotick_evolution.config import Overrides
from evotick_evolution.runs.champion import Champion
from evotick_evolution.runs.experiment import Experiment
from evotick_evolution.runs.given import GivenChampion, with_source, without_filters
from evotick_evolution.runs.loading import changed_for_test
from evotick_runtime.errors import InputError
from evotick_runtime.interfaces import Body, Command, Controller, Observation
from evotick_runtime.perception.filtered_camera import FilteredCamera, panorama_of
from evotick_runtime.perception.retina import Image, as_picture, as_planes
from evotick_sims.trials import Trial

Policy = Callable[[Any], Any]


class _Acting:
    """Turns a tick's observation into Gymnasium's, and its action into a command."""

    def __init__(self, policy: Policy, experiment: Experiment) -> None:
        self.policy, self._kind, self._camera = policy, experiment.controller, experiment.camera
        self._view: Image | None = None

    def see(self, jpeg: bytes) -> list[float]:
        assert self._camera
        self._view = as_picture(as_planes(panorama_of(jpeg, self._camera.mirror)))
        return []

    def __call__(self, observation: Observation) -> Command:
        senses = np.array([float(observation[text]) for text in self._kind.inputs], np.float32)
        if self._camera and self._view is None:
            raise InputError('a policy that sees needs a camera\'s frames; use `run`, or `evaluate` with wire="tcp"')
        action = np.ravel(self.policy({"senses": senses, "view": self._view} if self._camera else senses))
        if len(action) != len(self._kind.outputs):
            raise InputError(f"the policy must return {len(self._kind.outputs)} numbers, and gave {len(action)}")
        return dict(zip(self._kind.outputs, action.tolist(), strict=True))


@dataclass(frozen=True, eq=False)
class PolicyChampion(GivenChampion):
    trained_on: Experiment = field(kw_only=True)
    acting: _Acting = field(kw_only=True)

    @property
    def uses_camera(self) -> bool:
        return self.experiment.camera is not None

    def with_camera(self, body: Body, seed: int) -> Body:
        return FilteredCamera(body, (), self.acting.see)

    def changed(self, overrides: Overrides) -> Champion:
        return policy_champion(self.acting.policy, changed_for_test(self.trained_on, overrides))

    def controller(self, trial: Trial | None = None) -> Controller:
        return self.live()

    def live(self) -> Controller:
        return self.with_inputs(super().live())

    def lacking_in(self, offered: Collection[str]) -> list[str]:
        return Champion.lacking_in(self, offered)


def policy_champion(policy: Policy, experiment: Experiment) -> PolicyChampion:
    acting = _Acting(policy, plain := without_filters(experiment))
    return PolicyChampion(with_source(plain, acting), trained_on=experiment, acting=acting)

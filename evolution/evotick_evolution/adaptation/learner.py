"""A champion whose learning can be frozen, reset, saved and continued."""

from collections.abc import Callable
from typing import Annotated

import msgspec
from msgspec import Meta

from evotick_evolution.kinds import base
from evotick_evolution.runs.champion import Champion
from evotick_runtime.controllers.batch import BatchController, BatchOfOne, LearningNets
from evotick_runtime.errors import InputError
from evotick_runtime.interfaces import Command, Observation
from evotick_runtime.recovery.self_model import SelfModel
from evotick_sims.trials import Trial

LEARNING, LIFE = "learning", "life"
VERSION = 1


class Learned(msgspec.Struct, frozen=True):
    version: int
    champion: str = ""
    """A digest of the genome that this was learned with."""
    life: Annotated[int, Meta(ge=0, lt=2**31)] = 0
    weights: tuple[Annotated[float, Meta(ge=-5, le=5)], ...] = ()
    activity: tuple[Annotated[float, Meta(ge=0, le=2)], ...] = ()
    self_model: SelfModel | None = None
    """What recovery has found."""


def digest_of(champion: Champion) -> str:
    return base.digest_of(champion.experiment.kind, [champion.genome])[:16]


class Learner(BatchOfOne):
    """Each life's starting weights come from the seed and the life's number."""

    def __init__(self, champion: Champion, seed: int, learned: Learned | None = None) -> None:
        kind = champion.experiment.controller
        super().__init__(self._born, kind.inputs, kind.outputs)
        self._champion, self._seed, self._learned = champion, seed, learned
        self.life, self._learns = learned.life if learned else 0, kind.learns()
        self.before_reset: Callable[[], None] = lambda: None
        self._batch = self._born()

    def act(self, observation: Observation) -> Command:
        if (life := round(observation[LIFE])) != self.life:
            self.before_reset()
            self.life, self._learned = life, None
            self._batch = self._born()
        if isinstance(self._batch, LearningNets):
            self._batch.learning = observation[LEARNING] > 0
        return super().act(observation)

    def learned(self) -> Learned:
        net, learned = self._batch, Learned(VERSION, digest_of(self._champion), self.life)
        if not (self._learns and isinstance(net, LearningNets)):
            return learned
        weights, activity = (tuple(each[0, :, 0].tolist()) for each in (net.weights, net.activity))
        return msgspec.structs.replace(learned, weights=weights, activity=activity)

    def _born(self) -> BatchController:
        net, learned = (
            self._champion.batch(Trial((self._seed, self.life) if self.life else (self._seed,))),
            self._learned,
        )
        if learned and learned.weights:
            sizes = (len(learned.weights), len(learned.activity))
            if not (isinstance(net, LearningNets) and sizes == (net.weights.shape[1], net.activity.shape[1])):
                raise InputError("the learned state is for another network; use the champion that learned it")
            net.weights[0, :, 0], net.activity[0, :, 0] = learned.weights, learned.activity
        return net

"""A body that changes on schedule, or when it is told to."""

from collections import deque
from collections.abc import Callable, Mapping, Sequence

from evotick_evolution.adaptation.learner import LEARNING, LIFE
from evotick_evolution.adaptation.schedules import parse_change
from evotick_evolution.envs.changes import Change
from evotick_evolution.runs.experiment import Experiment
from evotick_runtime.bodies import WrappedBody
from evotick_runtime.controllers.masking import Sources, masked
from evotick_runtime.damage import Damage
from evotick_runtime.errors import InputError
from evotick_runtime.interfaces import Body, Channel, Clock, Command, Reading
from evotick_runtime.logs import log
from evotick_runtime.wheeled import WHEEL_NAMES

_SLACK_S = 0.005
"""A tick that is this early still counts as on time."""


class PerturbedBody(WrappedBody):
    """Faults are put in on the host, so they work on a real robot too.

    Whether to learn, and which life this is, are senses, so that a recording holds all that a replay needs.
    `on_change` is called before the tick on which a change takes effect.
    """

    def __init__(
        self, body: Body, experiment: Experiment, is_simulated: bool, life: int, on_change: Callable[[Change], None]
    ) -> None:
        super().__init__(body)
        self.senses = [*body.senses, Channel(LEARNING, low=0.0, high=1.0), Channel(LIFE, low=0.0)]
        self._experiment, self._is_simulated, self._on_change = experiment, is_simulated, on_change
        self._scheduled, self._asked = deque[Change](), deque[Change]()
        self._past: deque[tuple[float, Mapping[str, Reading]]] = deque()
        self._first_s: float | None = None
        self._flags = {LEARNING: 1.0, LIFE: float(life)}
        self._sources: Sources = {}
        self._delay_s, self._gains, self._damage = 0.0, (1.0, 1.0), Damage()
        self._pools: Sources = {}

    def schedule(self, changes: Sequence[Change], source: object) -> None:
        for number, change in enumerate(changes, 1):
            self._check(change, f"{source}, change {number}")
        self._scheduled.extend(sorted(changes, key=lambda change: change.at_s))

    def ask(self, text: str) -> None:
        """From any thread. Raises InputError if the change cannot be made."""
        self._asked.append(self._check(parse_change(text), "change"))

    def _check(self, change: Change, source: str) -> Change:
        offered = [channel.name for channel in self._body.senses]
        try:
            if change.is_of_the_world and not self._is_simulated:
                raise ValueError("only a simulated robot's walls, lamp, switch and build can be changed from here")
            if unknown := [name for name in change.dead_sensors or () if name not in offered]:
                raise ValueError(f"{unknown[0]!r} is not a sense; there are {', '.join(offered[:30])}")
            change.damage_after(Damage()).check_senses(offered)
            change.check(self._experiment.required_arena(), self._experiment.robot)
            if change.robot:
                change.rebuilt(self._experiment.robot).check_senses(offered)
        except ValueError as error:
            raise InputError(f"{source}: {error}") from None
        return change

    async def start(self, clock: Clock, period_s: float) -> None:
        self._clock = clock
        await super().start(clock, period_s)

    async def sense(self) -> Mapping[str, Reading]:
        now_s = self._clock.now_s()
        self._first_s = now_s if self._first_s is None else self._first_s
        while self._scheduled and self._scheduled[0].at_s <= now_s - self._first_s + _SLACK_S:
            self._make(self._scheduled.popleft())
        while self._asked:
            self._make(self._asked.popleft())
        fresh = await super().sense()
        self._past.append((now_s, fresh))
        while len(self._past) > 1 and self._past[1][0] <= now_s - self._delay_s + _SLACK_S:
            self._past.popleft()
        # An added delay is hidden, like a link's, so readings keep the times of the fresh ones.
        late = self._past[0][1]
        readings = {name: Reading(late.get(name, reading).value, reading.taken_s) for name, reading in fresh.items()}
        values = {name: reading.value for name, reading in readings.items()}
        for name, value in self._damage.readings(values, self._pools).items():
            readings[name] = Reading(float(value), readings[name].taken_s)
        return masked(readings, self._sources, now_s) | {
            name: Reading(value, now_s) for name, value in self._flags.items()
        }

    async def drive(self, command: Command) -> None:
        shares = self._damage.wheel_commands(*(command[name] for name in WHEEL_NAMES))
        wheels = {name: share * gain for name, share, gain in zip(WHEEL_NAMES, shares, self._gains, strict=True)}
        await super().drive({**command, **wheels})

    def _make(self, change: Change) -> None:
        self._on_change(change)
        log.info("changed", **change.given())
        if change.dead_sensors is not None:
            self._sources = self._experiment.robot.sources_without(change.dead_sensors)
        offered = {channel.name for channel in self._body.senses}
        self._pools = {name: own for name, own in self._experiment.robot.pools().items() if {*own} <= offered}
        self._damage = change.damage_after(self._damage)
        self._delay_s = self._delay_s if change.delay_s is None else change.delay_s
        self._gains = change.wheel_gains or self._gains
        if change.learning == "reset":
            self._flags[LIFE] += 1
        elif change.learning:
            self._flags[LEARNING] = float(change.learning == "on")

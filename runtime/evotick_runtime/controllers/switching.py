"""Several controllers, of which a sense picks one."""

from collections.abc import Mapping, Sequence
from inspect import isawaitable

from evotick_runtime.interfaces import Clock, Command, Controller, Observation


class Switch(Controller):
    """The one that takes over starts afresh, as a chip does when it is programmed."""

    def __init__(self, channel: str, controllers: Sequence[Controller]) -> None:
        self._channel, self._controllers = channel, controllers
        self._current: Controller | None = None

    async def start(self, clock: Clock, period_s: float) -> None:
        self._timing = clock, period_s
        for controller in reversed(self._controllers):  # Each loads and proves itself before the first tick.
            await self._hand_to(controller)

    async def act(self, observation: Observation) -> Command:
        wanted = self._controllers[round(observation[self._channel])]
        if wanted is not self._current:
            await self._hand_to(wanted)
        answer = wanted.act(observation)
        return await answer if isawaitable(answer) else answer

    def inspect(self) -> Mapping[str, float]:
        return self._current.inspect() if self._current else {}

    async def close(self) -> None:
        self._current = None
        for controller in self._controllers:
            await controller.close()

    async def _hand_to(self, controller: Controller) -> None:
        await self.close()
        await controller.start(*self._timing)
        self._current = controller

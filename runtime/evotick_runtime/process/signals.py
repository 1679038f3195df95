"""Turn the signals that would end the process into a request, so that clean-up comes first."""

import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from types import FrameType
from typing import Any

ENDING_SIGNALS = (
    *("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK", "SIGUSR1", "SIGUSR2"),
    *("SIGALRM", "SIGVTALRM", "SIGPROF", "SIGXCPU", "SIGPWR"),
)
INSIST_AFTER_S = 3.0
"""A signal repeated this long after the first breaks into whatever is stuck."""


@dataclass(eq=False)
class Listener:
    on_signal: Callable[[str], object]
    takes_charge: bool
    caught: signal.Signals | None = None
    caught_at_s: float = 0.0

    def raise_if_caught(self) -> None:
        """End the program as the signal would have, but through `finally` blocks."""
        if self.caught is not None:
            raise KeyboardInterrupt if self.caught == signal.SIGINT else SystemExit(128 + self.caught)


_listeners: list[Listener] = []
_displaced_handlers: dict[signal.Signals, Any] = {}


@contextmanager
def catching_signals(
    on_signal: Callable[[str], object], *, takes_charge: bool = False, names: Sequence[str] = ENDING_SIGNALS
) -> Iterator[Listener]:
    """Call `on_signal` with the first signal's name. Python allows this only on the main thread.

    Signals that the program ignores or handles itself are left alone. A listener that `takes_charge`
    hides signals from those inside it, and takes Ctrl-C from any handler.
    """
    listener = Listener(on_signal, takes_charge)
    if threading.current_thread() is not threading.main_thread():
        yield listener
        return
    _listeners.append(listener)
    try:
        _install(names, takes_charge)
        yield listener
    finally:
        _listeners.remove(listener)
        if not _listeners:
            _restore()


def _install(names: Sequence[str], takes_interrupt: bool) -> None:
    for number in (signal.Signals[name] for name in names if hasattr(signal, name)):
        handler = signal.getsignal(number)
        unclaimed = handler in (signal.SIG_DFL, signal.default_int_handler)
        taken = takes_interrupt and number == signal.SIGINT and callable(handler) and handler is not _notify
        if unclaimed or taken:
            _displaced_handlers[number] = signal.signal(number, _notify)


def _restore() -> None:
    while _displaced_handlers:
        number, handler = _displaced_handlers.popitem()
        if signal.getsignal(number) is _notify:
            signal.signal(number, handler)


def _notify(number: int, _frame: FrameType | None) -> None:
    for listener in list(_listeners):
        if listener.caught is None:
            listener.caught, listener.caught_at_s = signal.Signals(number), time.monotonic()
            listener.on_signal(listener.caught.name)
        elif time.monotonic() - listener.caught_at_s > INSIST_AFTER_S:
            listener.raise_if_caught()
        if listener.takes_charge:
            return

import asyncio
import signal
import threading

import pytest

from evotick_runtime.loop import run_loop
from evotick_runtime.process import signals
from evotick_runtime.process.blocking import run_blocking
from rigs import FORWARD, REST, Wheels


def from_a_script(call):
    return call()


def from_a_notebook(call):
    """A cell's code runs inside the kernel's event loop."""

    async def cell():
        return call()

    return asyncio.run(cell())


callers = pytest.mark.parametrize("caller", [from_a_script, from_a_notebook])


@callers
def test_results_and_errors_come_back(caller):
    async def divide(by):
        await asyncio.sleep(0)
        return 6 / by

    assert caller(lambda: run_blocking(divide(2))) == 3
    with pytest.raises(ZeroDivisionError):
        caller(lambda: run_blocking(divide(0)))


@callers
@pytest.mark.parametrize(("number", "raised"), [(signal.SIGINT, KeyboardInterrupt), (signal.SIGTERM, SystemExit)])
def test_an_interrupt_waits_for_the_stop(caller, number, raised):
    class Slow(Wheels):
        async def stop(self):
            await asyncio.sleep(0.05)
            await super().stop()

    def interrupted(_observation):
        signal.raise_signal(number)
        return FORWARD

    def cell():
        handler = signal.getsignal(number)
        with pytest.raises(raised):
            run_blocking(run_loop(body, interrupted, rate_hz=10))
        assert (body.driven[-1], body.closed) == (REST, True)
        assert signal.getsignal(number) is handler

    body = Slow()
    caller(cell)


def test_signals_during_the_clean_up_do_not_hide_the_first_error():
    class Besieged(Wheels):
        async def stop(self):
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.raise_signal(number)
                await asyncio.sleep(0.01)
            await super().stop()

    body = Besieged()
    with pytest.raises(ZeroDivisionError):
        run_blocking(run_loop(body, lambda _: 1 / 0, rate_hz=10))
    assert body.driven == [REST]


def test_a_repeated_interrupt_breaks_into_a_stuck_controller(monkeypatch):
    def stuck(_observation):
        while True:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(signals, "INSIST_AFTER_S", 0.05)
    body = Wheels()
    with pytest.raises(KeyboardInterrupt):
        run_blocking(run_loop(body, stuck, rate_hz=10))
    assert (body.driven, body.closed) == ([REST], True)


def test_a_programs_own_signal_handler_is_left_in_charge():
    heard = []
    previous = signal.signal(signal.SIGTERM, lambda *_: heard.append(1))
    try:
        controller = lambda _: signal.raise_signal(signal.SIGTERM) or FORWARD  # noqa: E731
        assert run_blocking(run_loop(Wheels(), controller, rate_hz=100, ticks=2)).ticks == 2
    finally:
        signal.signal(signal.SIGTERM, previous)
    assert heard == [1, 1]


def test_it_works_off_the_main_thread():
    results = []
    thread = threading.Thread(target=lambda: results.append(run_blocking(asyncio.sleep(0, "done"))))
    thread.start()
    thread.join()
    assert results == ["done"]

"""Watchers for a run or an evolution. Imports are late, so a run that nobody watches pays for none."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evotick_runtime.interfaces import Observer

if TYPE_CHECKING:
    from evotick_runtime.telemetry.server import TelemetryServer


def observers_for(
    *,
    record: Path | None = None,
    dashboard: bool = False,
    port: int = 0,
    on_change: Callable[[str], None] | None = None,
) -> list[Observer]:
    """Nothing is opened until the run starts them. The dashboard then prints its addresses on stderr."""
    observers: list[Observer] = []
    if record is not None:
        from evotick_runtime.recording.writer import Recorder

        observers.append(Recorder(record))
    if dashboard:
        from evotick.dashboard import dashboard_observer

        observers.append(dashboard_observer(port, on_change=on_change))
    return observers


class EvolutionWatcher:
    def __init__(self, server: "TelemetryServer") -> None:
        self.server = server

    def publish(self, generation: Mapping[str, Any]) -> None:
        """Add a point to the fitness curve, and show the generation's `paths` if it has any. Never waits."""
        from evotick_runtime.telemetry.schema import Generation, Paths

        self.server.publish(Generation(*(generation[name] for name in Generation.__struct_fields__)))
        if generation.get("paths") is not None:
            self.server.publish(Paths(generation["generation"], generation["paths"]))


@contextmanager
def watch_evolution(
    *, scene: Mapping[str, Any], request_stop: Callable[[], None], port: int = 0
) -> Iterator[EvolutionWatcher]:
    """Serve the dashboard for an evolution. Its stop button calls `request_stop` from another thread."""
    from evotick.dashboard import announce, load_pages
    from evotick_runtime.telemetry.schema import VERSION, Start
    from evotick_runtime.telemetry.server import TelemetryServer

    ending = "finished"

    def stop() -> None:
        nonlocal ending
        ending = "stopped"
        request_stop()

    server = TelemetryServer(Start(VERSION, "evolve", scene=dict(scene)), stop, port=port, pages=load_pages())
    try:
        announce(server)
        yield EvolutionWatcher(server)
    except BaseException as error:
        ending = "interrupted" if isinstance(error, KeyboardInterrupt) else f"error: {error}"
        raise
    finally:
        server.close(ending)

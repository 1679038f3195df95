"""A progress bar on stderr, or a line every few seconds when that is not a terminal."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from evotick_evolution.checkpoint import Checkpoint

_LINE_EVERY_S = 5.0


@contextmanager
def progress_bar(resumed: Checkpoint, visible: bool) -> Iterator[Callable[[Checkpoint], None]]:
    console = Console(stderr=True, quiet=not visible)
    is_live = visible and (console.is_terminal or console.is_jupyter)
    columns = (
        "generation",
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.description}"),
    )
    line_due_s = 0.0
    with Progress(*columns, console=console, disable=not is_live, redirect_stdout=False) as bar:
        row = bar.add_task("", total=resumed.experiment.generations, completed=resumed.progress.generation)

        def show(latest: Checkpoint) -> None:
            nonlocal line_due_s
            last = latest.history[-1]
            best = "none" if last.best is None else f"{last.best:.4g}"
            text = f"{last.stage}: best {best} after {last.evaluations} evaluations"
            bar.update(row, completed=last.generation, description=text)
            if not is_live and time.monotonic() >= line_due_s:
                console.print(f"generation {last.generation}, {text}", highlight=False)
                line_due_s = time.monotonic() + _LINE_EVERY_S

        yield show

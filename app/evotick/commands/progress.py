"""A progress bar on stderr, or a line every few seconds when that is not a terminal."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from evotick_evolution.runs.checkpoint import Checkpoint

_LINE_EVERY_S = 5.0


@contextmanager
def _bar(unit: str, total: int, done: int, visible: bool) -> Iterator[Callable[[int, str], None]]:
    console = Console(stderr=True, quiet=not visible)
    is_live = visible and (console.is_terminal or console.is_jupyter)
    columns = (unit, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), TextColumn("{task.description}"))
    line_due_s = 0.0
    with Progress(*columns, console=console, disable=not is_live, redirect_stdout=False) as bar:
        row = bar.add_task("", total=total, completed=done)

        def show(number: int, text: str) -> None:
            nonlocal line_due_s
            bar.update(row, completed=number, description=text)
            if not is_live and time.monotonic() >= line_due_s:
                console.print(f"{unit} {number}/{total} {text}", highlight=False)
                line_due_s = time.monotonic() + _LINE_EVERY_S

        yield show


@contextmanager
def progress_bar(resumed: Checkpoint, visible: bool) -> Iterator[Callable[[Checkpoint], None]]:
    with _bar("generation", resumed.experiment.generations, resumed.generation, visible) as show:

        def show_latest(latest: Checkpoint) -> None:
            last = latest.history[-1]
            best = "none" if last.best is None else f"{last.best:.4g}"
            show(last.generation, f"{last.stage}: best {best} after {last.evaluations} evaluations")

        yield show_latest


@contextmanager
def counter(unit: str, total: int, visible: bool) -> Iterator[Callable[[], None]]:
    with _bar(unit, total, 0, visible) as show:
        numbers = count(1)
        yield lambda: show(next(numbers), "")

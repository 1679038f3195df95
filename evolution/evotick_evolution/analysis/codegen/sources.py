"""Set a network's statements in a C or a Python file."""

import textwrap
from collections.abc import Sequence
from pathlib import Path
from string import Template

from evotick_evolution.analysis.codegen.statements import program_of
from evotick_evolution.runs.champion import Champion
from evotick_runtime.errors import InputError

_LINE_ENDS = {".c": ";", ".py": ""}


def source_of(champion: Champion, suffix: str, rate_hz: float) -> str:
    if suffix not in _LINE_ENDS:
        raise InputError("the file's name must end in .c or .py, which chooses the language")
    kind = champion.experiment.controller
    program = program_of(champion, 1 / rate_hz)

    def block(lines: Sequence[str], depth: int = 1) -> str:
        return "\n".join(f"{'    ' * depth}{line}{_LINE_ENDS[suffix]}" for line in lines)

    def listed(values: Sequence[object]) -> str:
        return textwrap.fill(", ".join(map(str, values)), 100, initial_indent="    ", subsequent_indent="    ")

    return Template(Path(__file__).with_name(f"template{suffix}.txt").read_text("utf-8")).substitute(
        rate_hz=f"{rate_hz:g}",
        senses=listed([f'"{name}"' for name in champion.needs]),
        commands=listed([f'"{name}"' for name in kind.outputs]),
        sense_count=len(champion.needs),
        command_count=len(kind.outputs),
        weight_count=len(program.birth_scales),
        birth_scales=listed(program.birth_scales),
        state_size=program.state_size,
        work_size=program.work_size,
        before=block(program.before),
        repeats=program.repeats,
        repeated=block(program.repeated or ["work[0] += 0.0"], 2),
        after=block(program.after),
    )

"""Every example in docs/watching.md, on a real champion, and its tables against the schema."""

import csv
import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from evotick.commands.replay import replay
from evotick_runtime.errors import InputError
from evotick_runtime.telemetry import schema
from evotick_runtime.telemetry.client import watch
from runtime.telemetry.samples import make_tick, record

MANUAL = (Path(__file__).parents[3] / "docs" / "watching.md").read_text(encoding="utf-8")


def examples(language):
    return re.findall(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)


def run(command, with_address=None):
    """Run a line of the manual and return its stdout. `with_address` is given its dashboard's address."""
    arguments = [sys.executable, "-m", *shlex.split(command)]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            if with_address:
                with_address(next(line.split()[1] for line in process.stderr if line.startswith("dashboard:")))
            printed, errors = process.communicate()
        finally:
            process.kill()
    assert process.returncode == 0, errors
    return printed


def test_the_examples(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    run("evotick evolve avoid --out avoider --generations 1")
    live, summary, rerun, playback = "".join(examples("sh")).splitlines()
    viewer_script, replay_script = examples("python")
    shown = []

    def follow(address):
        monkeypatch.setattr(sys, "argv", ["follow.py", address])
        exec(viewer_script, {})

    def look(address):
        with watch(address) as viewer:
            shown.extend(message for message in viewer if isinstance(message, schema.TickMessage))

    assert "(stopped)" in run(live, follow)
    assert "ir_front" in capsys.readouterr().out
    result = json.loads(run(summary))
    assert (result["ending"], result["truncated"]) == ("stopped", False)
    assert all(f"`{key}`" in MANUAL for key in result)
    assert re.search(r"gave the recorded command on all [1-9]", run(rerun))
    run(playback, look)
    with Path("run.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(shown) == len(rows) == result["ticks"]
    assert [float(row["inner.x_cm"]) for row in rows] == [tick.inner["x_cm"] for tick in shown]

    exec(replay_script, {})
    assert "5 ticks at 5 Hz" in capsys.readouterr().out

    with pytest.raises(InputError, match="lacks ir_left"):
        replay(record(tmp_path / "heater.mcap", [make_tick(0)]), controller="avoider")


@pytest.mark.parametrize("kind", schema.Message.__subclasses__())
def test_the_tables_list_every_field(kind):
    fields = [f"`{name}`" for name in kind.__struct_fields__]
    if kind is schema.TickMessage:
        table = MANUAL.partition("| Tick field |")[2].partition("\n\n")[0]
        assert re.findall(r"^\| (`\w+`)", table, re.MULTILINE) == fields
    else:
        assert f"| `{kind.__struct_config__.tag}` | {', '.join(fields)} |" in MANUAL

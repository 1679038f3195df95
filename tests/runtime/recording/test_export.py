import csv
from dataclasses import replace

import pytest

from evotick_runtime.errors import InputError
from evotick_runtime.interfaces import Channel
from evotick_runtime.recording.export import csv_table
from evotick_runtime.recording.reader import Recording
from runtime.telemetry.samples import INFO, make_tick, record


def exported(tmp_path, ticks, info=INFO):
    recording = Recording(record(tmp_path / "run.mcap", ticks, info))
    with csv_table(recording, tmp_path / "run.csv") as add_row:
        for tick in recording:
            add_row(tick)
    with (tmp_path / "run.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_a_row_for_each_tick_with_columns_for_values_that_appear_late(tmp_path):
    late = make_tick(3, {}, inner={"flow": -0.5}, skipped=2, stale=["temperature"], fault="gone", acted=False)
    first, second = exported(tmp_path, [make_tick(0), late])
    assert float(first.pop("ages_s.temperature")) == pytest.approx(0.013)
    assert first == {
        "index": "0",
        "t_s": "0.0",
        "dt_s": "0.1",
        "lateness_s": "0.001",
        "latency_s": "0.002",
        "skipped": "0",
        "acted": "1",
        "stale": "",
        "fault": "",
        "senses.temperature": "20.0",
        "commands.power": "0.25",
        "inner.flow": "",
    }
    assert ",".join(second.values()) == "3,0.3,0.1,0.001,0.002,2,0,temperature,gone,,0.25,-0.5,"


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1+1", "@SUM(A1)", "\t=1+1", '\r=1,"\n☃'])
def test_text_never_becomes_a_formula(tmp_path, text):
    tick = make_tick(0, {text: -1.0}, stale=[text], fault=text)
    (row,) = exported(tmp_path, [tick], replace(INFO, senses=[Channel(text)]))
    assert row["fault"] == row["stale"] == f"'{text}"
    assert row[f"senses.{text}"] == "-1.0"


def test_an_existing_file_is_left_alone(tmp_path):
    (tmp_path / "run.csv").write_text("precious")
    with pytest.raises(InputError, match="never overwritten"):
        exported(tmp_path, [make_tick(0)])
    assert (tmp_path / "run.csv").read_text() == "precious"

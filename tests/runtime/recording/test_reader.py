import json
import random
import struct
import tracemalloc

import pytest
import zstandard
from mcap.data_stream import RecordBuilder
from mcap.reader import make_reader
from mcap.records import Chunk, Header
from mcap.writer import MCAP0_MAGIC, CompressionType, Writer

from evotick_runtime.errors import InputError
from evotick_runtime.recording.reader import Recording
from runtime.telemetry.samples import facts, make_tick, record

TICKS = [make_tick(0), make_tick(1, jpeg=b"\xff\xd8"), make_tick(2)]
FACTS = [facts(tick) for tick in TICKS]


@pytest.fixture
def path(tmp_path):
    return record(tmp_path / "run.mcap", TICKS)


@pytest.fixture
def journal(tmp_path, monkeypatch):
    """The file as it is until the indexed copy takes its place."""
    monkeypatch.setattr(type(tmp_path), "replace", lambda *_: None)
    return record(tmp_path / "journal.mcap", TICKS)


def rewrite(path, change=lambda topic, fields: (topic, fields), **options):
    """Copy a recording as another program would, in compressed chunks."""
    copy = path.with_name("copy.mcap")
    with path.open("rb") as source, copy.open("wb") as target:
        writer = Writer(target, **options)
        writer.start()
        for _, channel, message in make_reader(source).iter_messages(log_time_order=False):
            topic, fields = change(channel.topic, json.loads(message.data))
            writer.add_message(writer.register_channel(topic, "json", 0), 0, json.dumps(fields).encode(), 0)
        writer.finish()
    return copy


def changed(path, topic, **changes):
    return rewrite(path, lambda found, fields: (found, fields | changes if found == topic else fields))


def test_a_file_cut_at_any_point_gives_every_whole_tick_before_the_cut(journal):
    path = journal
    data = path.read_bytes()
    start_ends = data.index(b'"heater"}}') + len(b'"heater"}}')
    with path.open("r+b", buffering=0) as file:
        for size in reversed(range(len(data))):
            file.truncate(size)
            if size < start_ends:
                with pytest.raises(InputError, match="ends before its first message"):
                    Recording(path)
                continue
            recording = Recording(path)
            whole = data[:size].count(b'"acted":true}')
            assert [tick.index for tick in recording] == list(range(whole))
            assert recording.truncated


@pytest.mark.parametrize("form", ["path", "journal"])
def test_damage_never_passes_for_a_whole_recording_with_other_values(form, request):
    path = request.getfixturevalue(form)
    data, chance, outcomes = path.read_bytes(), random.Random(5), set()
    for _ in range(1000):
        damaged = bytearray(data)
        damaged[chance.randrange(len(data))] ^= 1 << chance.randrange(8)
        path.write_bytes(damaged)
        try:
            recording = Recording(path)
            found = [facts(tick) for tick in recording]
        except InputError:
            outcomes.add("refused")
            continue
        outcomes.add("truncated" if recording.truncated else "unharmed")
        assert found == FACTS[: len(found) if recording.truncated else None]
    assert outcomes == {"refused", "truncated", "unharmed"}


def test_garbage_is_a_clear_error(path):
    chance = random.Random(6)
    for _ in range(300):
        path.write_bytes(chance.choice([b"", MCAP0_MAGIC]) + chance.randbytes(chance.randrange(200)))
        with pytest.raises(InputError, match=path.name):
            Recording(path)


def test_zeros_left_by_a_power_cut_read_as_a_cut(journal):
    path = journal
    data = path.read_bytes()
    path.write_bytes(data[: data.rindex(b'"acted":true}') + 13] + bytes(4096))
    recording = Recording(path)
    assert [facts(tick) for tick in recording] == FACTS
    assert recording.truncated


def test_a_recording_compressed_by_another_program_is_read(path):
    assert [facts(tick) for tick in Recording(rewrite(path))] == FACTS
    with pytest.raises(InputError, match="only zstd"):
        Recording(rewrite(path, compression=CompressionType.LZ4))


def test_other_files_are_told_apart(path, tmp_path):
    with pytest.raises(InputError, match="not recorded by evotick"):
        Recording(rewrite(path, lambda topic, fields: ("/odometry", fields)))
    with pytest.raises(InputError, match="format version 2"):
        Recording(changed(path, "/start", version=2, senses="another shape"))
    with pytest.raises(InputError, match="rate is 0"):
        Recording(changed(path, "/start", rate_hz=0))
    with pytest.raises(InputError, match="cannot read"):
        Recording(tmp_path / "missing.mcap")
    with pytest.raises(InputError, match="cannot read"):
        Recording(tmp_path)
    path.write_text("time,temperature\n")
    with pytest.raises(InputError, match="not an MCAP file"):
        Recording(path)


@pytest.mark.parametrize(
    "change",
    [
        {"senses": {"temperature": "hot"}},
        {"ages_s": {}},
        {"commands": {}},
        {"index": -1},
        {"non_finite": 3},
        {"t_s": 10**400},
    ],
)
def test_a_tick_of_the_wrong_shape_is_a_clear_error(path, change):
    with pytest.raises(InputError, match="damaged, as found after 0 ticks"):
        list(Recording(changed(path, "/tick", **change)))


def record_bytes(mcap_record):
    builder = RecordBuilder()
    mcap_record.write(builder)
    return builder.end()


def bomb(claimed_size):
    return record_bytes(Chunk("zstd", zstandard.compress(bytes(40 * 2**20)), 0, 0, 0, claimed_size))


@pytest.mark.parametrize(
    "make_record",
    [
        lambda: struct.pack("<BQ", 5, 2**40),
        lambda: struct.pack("<BQI", 1, 8, 2**32 - 1),
        lambda: bomb(40 * 2**20),
        lambda: bomb(100),
    ],
    ids=["record", "string", "chunk", "chunk that lies"],
)
def test_a_huge_claim_is_refused_before_memory_is_taken(path, make_record):
    path.write_bytes(MCAP0_MAGIC + record_bytes(Header("", "")) + make_record())
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="limit"):
            Recording(path)
        assert tracemalloc.get_traced_memory()[1] < 2**20
    finally:
        tracemalloc.stop()

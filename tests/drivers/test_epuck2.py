"""The e-puck2's packets, and its camera."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evotick
from champions import random_champion
from evotick_drivers.robots.epuck2 import protocol
from evotick_drivers.robots.epuck2.protocol import PacketSplitter, Sensors
from evotick_drivers.robots.epuck2.stream import Stream
from evotick_runtime.perception.jpeg import decode_frame
from rigs import Collector, chunked, fed

READINGS = st.tuples(*[st.integers(0, 4095)] * 8)
SENSORS = st.builds(Sensors, READINGS, READINGS, st.tuples(*[st.integers(-(2**15), 2**15 - 1)] * 2))


def test_the_documented_bytes():
    assert protocol.command_packet(2, -1, 300) == bytes.fromhex("80 02 00 ff ff 2c 01") + bytes(14)
    packet = Sensors(tuple(range(1, 9)), (0,) * 8, (-2, 258)).packet()
    assert (len(packet), packet[0], packet[38:42].hex(), packet[80:84].hex()) == (105, 2, "01000200", "feff0201")
    assert protocol.parse_image(b"\x01" + b"\xf8\x00\x07\xe0" * 9600)[0, :2].tolist() == [[255, 0, 0], [0, 255, 0]]


@given(st.data(), st.lists(SENSORS, max_size=4))
def test_packets_come_out_as_they_went_in_however_they_are_cut(data, sensors):
    packets = [each for own in sensors for each in (b"\x03", b"\x01" + b"\x02" * 38_400, own.packet())]
    assert (split := fed(PacketSplitter(), data.draw(chunked(st.just(b"".join(packets)))))) == packets
    assert [*map(protocol.parse_sensors, split[2::3])] == sensors


@given(SENSORS, st.integers(4, 255), chunked(st.binary(max_size=300)))
def test_nothing_is_believed_after_a_stray_byte(sensors, stray, chunks):
    stream = Stream(lambda: 0.0)
    fed(stream, [sensors.packet(), bytes([stray]), *chunks, sensors.packet()])
    assert "no packet of an e-puck2" in stream.problem
    assert stream.sensor_packets == 1


@given(chunked(st.binary(min_size=104, max_size=104).map(lambda noise: b"\x02" + noise)))
def test_any_packet_is_in_range_or_a_problem(chunks):
    fed(stream := Stream(lambda: 0.0), chunks)
    assert stream.problem or all(-410 < value < 4505 for value in stream.sensed[0][1].proximity)


def test_a_speed_is_right_when_the_count_of_steps_wraps_round():
    times_s = iter([0.0, 0.05, 0.1])
    stream = Stream(lambda: next(times_s))
    fed(stream, [Sensors((0,) * 8, (0,) * 8, steps).packet() for steps in [(32_760, 5), (-32_756, 0), (-32_736, -5)]])
    assert stream.steps_a_second() == pytest.approx([400, -100])


def test_its_camera_reaches_a_champion_and_the_recording():
    post = {"centre_cm": [80, 56], "radius_cm": 5, "colour": [0, 0, 0]}
    arena = {"width_cm": 100, "height_cm": 100, "start_cm": [50, 50], "start_heading_deg": 0, "cylinders": [post]}
    controller = {"kind": "mlp", "inputs": ["pixel_0..31", "pixel_32..63"]}
    champion = random_champion(robot="epuck2", arena=arena, controller=controller)
    evotick.run(champion, seconds=0.5, clock=evotick.VirtualClock(), observers=[seen := Collector()])
    simulated = evotick.simulate(champion, trials=1, settings={"trial.duration_s": 0.2}).inputs[0, :, 0]
    pixels = np.array([seen.ticks[0].observation[f"pixel_{n}"] for n in range(64)])
    assert pixels.reshape(2, -1).mean(axis=1) == pytest.approx(simulated, abs=0.02)
    assert simulated[0] < 0.5 < simulated[1]
    frame = decode_frame(seen.ticks[0].jpeg)
    assert frame.shape == (120, 160, 3)
    assert frame[:, 40].max() < 20 < 235 < frame[:, 140].min()

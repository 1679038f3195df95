"""The rover's sentences."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import evotick
from champions import random_champion
from evotick_drivers.robots.rover.protocol import Identity, fields_of, identity_of, sentence

FIELDS = st.lists(st.integers(-9999, 9999).map(str), max_size=8)
KIT = Identity({"ir_left_45": 45, "ir_0": 0}, True)


@given(FIELDS, st.binary(max_size=9))
def test_a_sentence_is_found_after_any_noise(fields, noise):
    assert fields_of(noise + sentence("n", *fields).strip()) == ["n", *fields]


@given(FIELDS, st.data())
def test_no_sentence_survives_a_changed_byte(fields, data):
    line = bytearray(sentence("n", *fields).strip())
    line[data.draw(st.integers(0, len(line) - 1))] ^= data.draw(st.integers(1, 255))
    assert fields_of(bytes(line)) is None


@given(
    st.lists(
        st.sampled_from(["0", "1", "999", "-70", "ir_a:45", "ir_front:0", "", "x"]) | st.text(max_size=8), max_size=5
    )
)
def test_any_fields_make_sense_or_a_device_error(fields):
    for read in (lambda: identity_of(["evotick-rover", "1", *fields]).channels, lambda: [*KIT.levels(fields)]):
        try:
            names = read()
        except evotick.DeviceError:
            continue
        assert len({*names, *evotick.IR_NAMES}) == len(names) + 6


def test_an_identity_reads_back():
    assert identity_of([*map(str, KIT.fields())]) == KIT
    with pytest.raises(evotick.DeviceError, match="write its sketch again"):
        identity_of(["evotick-rover", "2", "0", "ir_0:0"])


def test_a_rover_that_lacks_a_champions_sense_is_not_driven():
    champion = random_champion(robot="rover", controller={"kind": "mlp", "inputs": ["ir_0", "wheel_left"]})
    refusal = pytest.raises(evotick.InputError, match="has no wheel_left; it has ir_left_45, ir_0, ir_right_45")
    with evotick.emulate(model="rover", settings={"robot.encoders": False}) as devices, refusal:
        evotick.run(champion, robot=devices.robot, seconds=1)

"""ROS maps as arenas."""

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage

import evotick
from evotick_evolution.runs.loading import load_experiment

FREE, UNKNOWN, WALL = 254, 205, 0
YAML = """image: map.pgm
resolution: 0.05
origin: [-10.0, -10.0, 0.0]
negate: 0
occupied_thresh: 0.65
free_thresh: 0.196
"""


def rooms():
    """An L of 300 x 200 cm that lacks its top right, with a pillar, a gap between scans, and a cupboard outside."""
    pixels = np.full((80, 100), UNKNOWN, np.uint8)
    pixels[19:61, 9:71] = WALL
    pixels[20:60, 10:70] = FREE
    pixels[20:40, 40:70] = WALL
    pixels[46:50, 20:24], pixels[30, 30], pixels[5:15, 80:90] = WALL, UNKNOWN, FREE
    return pixels


def arena_of(folder, pixels, text=YAML, image="map.pgm"):
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(folder / image)
    (folder / "map.yaml").write_bytes(text.replace("map.pgm", image).encode())
    return load_experiment("avoid", {"arena": folder / "map.yaml"}).arena


def test_a_map_keeps_its_shape_and_is_the_right_way_up(tmp_path):
    arena = arena_of(tmp_path, rooms())
    assert (arena.width_cm, arena.height_cm) == (300, 200)
    assert sum(map(len, arena.outlines_cm)) < 20
    assert [arena.is_floor(place) for place in [(250, 50), (50, 150), (250, 150), (60, 60), (102, 148)]] == [
        1,
        1,
        0,
        0,
        1,
    ]
    assert arena.gaps_cm(np.array([250 + 80j, 85 + 60j])) == pytest.approx([20, 15], abs=2.5)


def test_a_run_starts_only_on_the_floor_and_its_champion_needs_no_map(tmp_path):
    arena = arena_of(tmp_path, rooms())
    (file := tmp_path / "mine.toml").write_text(
        'task = "avoid"\nrobot = "turtlebot3"\narena = "map.yaml"\ntrial.duration_s = 2'
    )
    run = evotick.evolve(file, out=tmp_path / "run", controller="mlp", generations=1, workers=1, progress=False)
    (tmp_path / "map.pgm").unlink()
    starts = evotick.simulate(run.champion, trials=100)
    assert all(map(arena.is_floor, zip(starts.x_cm[0], starts.y_cm[0], strict=True)))
    assert starts.x_cm[0].max() > 250
    with pytest.raises(evotick.InputError, match="outside the arena"):
        evotick.simulate(run.champion, settings={"arena.start_cm": [250, 150]})


def test_every_way_to_save_it_means_the_same(tmp_path):
    clean, pixels = arena_of(tmp_path, rooms()), rooms()
    ros_2 = "\ufeff# Saved by hand\r\n" + YAML.replace("0.196", "0.25\nmode: trinary").replace("0.05", "5e-2").replace(
        "\n", "\r\n"
    )
    assert arena_of(tmp_path, pixels, ros_2) == clean
    assert arena_of(tmp_path, 255 - pixels, YAML.replace("negate: 0", "negate: true")) == clean
    assert arena_of(tmp_path, pixels.astype(np.uint16) * 257) == clean
    assert arena_of(tmp_path, Image.fromarray(pixels).convert("RGB"), image="my map.png") == clean
    (tmp_path / "map.pgm").write_text("P2\n# CREATOR: GIMP\n100 80\n255\n" + "\n".join(map(str, pixels.ravel())))
    (tmp_path / "map.yaml").write_text(YAML)
    assert load_experiment("avoid", {"arena": tmp_path / "map.yaml"}).arena == clean


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=30)
@given(st.integers(0, 10**6), st.floats(0.5, 3))
def test_any_map_keeps_its_floor_to_within_a_pixel(tmp_path, seed, blur_px):
    is_free = ndimage.gaussian_filter(np.random.default_rng(seed).normal(0.1, 1, (30, 40)), blur_px) > 0
    regions = ndimage.label(is_free)[0]
    floor = regions == 1 + np.bincount(regions.ravel())[1:].argmax()
    arena = arena_of(tmp_path, np.where(is_free, FREE, WALL).astype(np.uint8))
    floor = floor[ndimage.find_objects(floor * 1)[0]][::-1]
    for (row, column), expected in np.ndenumerate(floor):
        place = 5 * column + 2.5, 5 * row + 2.5
        assert arena.is_floor(place) == expected or arena.gaps_cm(complex(*place)) < 5


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (YAML.replace("resolution: 0.05\n", ""), "missing required field `resolution`"),
        (YAML.replace("0.05", "0,05"), "resolution"),
        (YAML.replace("0.05", "5"), "width_cm"),
        (YAML.replace("map.pgm", "lost.pgm"), "cannot read .*lost.pgm"),
        (YAML.replace("map.pgm", "map.yaml"), "not a PGM or a PNG"),
        (YAML.replace("0.196", "0"), "no free space"),
        (YAML + "mode: raw", "mode"),
        ("[" * 9000, "not a ROS map's description"),
        ("- a list", "not a ROS map's description"),
    ],
    ids=range(9),
)
def test_a_mistake_is_named(tmp_path, text, cause):
    with pytest.raises(evotick.InputError, match=cause):
        arena_of(tmp_path, rooms(), text)


@pytest.mark.parametrize(
    "content",
    [b"P5\n100 80\n255\n" + bytes(99), b"P5\n6000 6000\n255\n", b"P5\n99999 99999\n255\n"],
    ids=["cut", "large", "huge"],
)
def test_an_image_that_is_cut_short_or_huge_is_refused(tmp_path, content):
    arena_of(tmp_path, rooms())
    (tmp_path / "map.pgm").write_bytes(content)
    with pytest.raises(evotick.InputError, match=r"cannot use .*map.pgm as a map"):
        load_experiment("avoid", {"arena": tmp_path / "map.yaml"})

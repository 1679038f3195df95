import math

import numpy as np
import pytest
import simplejpeg

from evotick_evolution.runs.loading import load_experiment
from evotick_runtime.perception.filters import SHAPES, bits_of_fields, decode_filters, fields_of
from evotick_runtime.perception.mirror import Mirror, paint, unwrap
from evotick_runtime.perception.perceive import integral_rows, perceive
from evotick_runtime.perception.retina import as_planes
from evotick_sims.arena import Arena, Cylinder, Zone
from evotick_sims.robot import Robot
from evotick_sims.sensors.panorama.camera import Camera
from evotick_sims.sensors.panorama.sensor import Panoramas
from evotick_sims.simulation import Simulation, WorldSettings
from evotick_sims.trials import Trial


def outputs(picture, **fields):
    own = {"shape": 0, "x": 32, "y": 16, "height": 7, "channel": 0, "threshold": 0} | fields
    result, filters = np.zeros(5), decode_filters(bits_of_fields(np.array([list(own.values())] * 5))[None])
    perceive(as_planes(picture), tuple(filters), 0, np.zeros(5), integral_rows(), result)
    return result[0]


def test_fields_are_gray_coded():
    fields = np.array([[7, 31, 0, 15, 1, 16]] * 5)
    assert np.array_equal(fields_of(bits_of_fields(fields)[None])[0], fields)
    assert (bits_of_fields(fields) != bits_of_fields(fields + np.eye(6, dtype=int)[1])).sum() == 5
    assert (len(bits_of_fields(fields)), len(SHAPES)) == (120, 8)


@pytest.mark.parametrize("x", [32, 0])
def test_an_edge_filter_answers_its_edge_even_across_the_seam(x):
    picture = np.zeros((8, 64, 3), np.uint8)
    picture[:, np.arange(x - 32, x) % 64] = 255
    white = (0.2989 * 215 + 0.587 * 210 + 0.114 * 225) / 255
    assert outputs(picture, x=x) == pytest.approx((white + 1) / 2, abs=1e-4)
    assert outputs(picture, x=x, shape=1) == pytest.approx((1 - white) / 2, abs=1e-4)
    assert outputs(picture, x=x, shape=1, threshold=20) == 0
    assert outputs(picture, x=x + 16) == pytest.approx(0.5, abs=1e-4)


def test_grey_world_correction_takes_out_a_colour_cast():
    picture = np.repeat(np.random.default_rng(0).uniform(60, 200, (8, 64, 1)), 3, axis=2)
    for channel in (0, 1):
        assert outputs(picture * [1.2, 1, 0.8], channel=channel) == pytest.approx(
            outputs(picture, channel=channel), abs=1e-4
        )


@pytest.mark.parametrize("mirror", [Mirror(), Mirror((320, 240), (150, 125), 110, 40, 77, False)])
def test_a_panorama_survives_the_mirror_and_jpeg(mirror):
    picture = np.kron(np.random.default_rng(0).integers(40, 220, (2, 8, 3)), np.ones((4, 8, 1))).astype(np.uint8)
    frame = simplejpeg.decode_jpeg(simplejpeg.encode_jpeg(paint(picture, mirror), 85))
    assert np.abs(unwrap(frame, mirror) - picture).mean() < 6


def view(arena, x_cm, y_cm, heading_deg, camera=None):
    camera, trials = camera or Camera(pixel_noise=0), [Trial((1,))]
    simulation = Simulation(WorldSettings(arena, Robot(), 1.0), trials)
    simulation.set_down(np.array([[x_cm], [y_cm], [math.radians(heading_deg)]]))
    return Panoramas(simulation, camera).picture().astype(int)


@pytest.mark.parametrize(("heading_deg", "column"), [(90, 31.5), (0, 15.5), (135, 39.5)])
def test_a_cylinder_is_drawn_at_its_bearing_and_size(heading_deg, column):
    arena = Arena(100, 100, cylinders=(Cylinder((50, 80), 10, colour=(0, 0, 255)),))
    picture = view(arena, 50, 50, heading_deg)
    blue = np.flatnonzero(picture[3, :, 2] - picture[3, :, 0] > 200)
    assert blue.mean() == pytest.approx(column, abs=0.5)
    assert len(blue) == pytest.approx(2 * math.degrees(math.asin(1 / 3)) / 5.625, abs=1)


def test_the_target_is_red_then_black_and_blanking_hides_it():
    arena = Arena(100, 100, target=Zone((50, 100)))
    left, right = view(arena, 50, 50, 90)[3, [30, 33]]
    assert left[0] > 200
    assert left[1] < 80
    assert right.max() < 60
    assert np.ptp(view(arena, 50, 50, 90, Camera(blank=True, pixel_noise=0))) == 0


def test_the_maze_hides_the_target_from_over_half_the_arena():
    arena = load_experiment("maze").arena
    x, y = np.meshgrid(np.arange(6.5, 79), np.arange(6.5, 108))
    places, target = (x + 1j * y).ravel(), complex(*arena.target.centre_cm)
    centres, radii = np.array([(complex(*each.centre_cm), each.radius_cm) for each in arena.cylinders]).T
    places = places[(np.abs(places[:, None] - centres) > radii.real + 6.5).all(axis=1)][:, None]
    along = np.clip(((centres - places) / (target - places)).real, 0, 1)
    assert (np.abs(places + along * (target - places) - centres) < radii.real).any(axis=1).mean() > 0.5

"""What each robot's panoramic camera shows, and what its evolved filters make of that."""

import math
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evotick_runtime.arrays import Flags, Floats, Singles
from evotick_runtime.compile.kernels import inlined, kernel
from evotick_runtime.compile.lanes import PIXEL_WIDTH, load, pixel_rows, prefetch, store
from evotick_runtime.perception.filters import FILTERS, decode_filters
from evotick_runtime.perception.perceive import integral_rows, perceive
from evotick_runtime.perception.retina import COLUMNS, PIXEL_RAD, ROWS, Image, as_picture
from evotick_runtime.wheeled import VISION_NAMES
from evotick_sims.arena import BOUNDS, Arena
from evotick_sims.scene import AHEAD_X, AHEAD_Y, HEADING_RAD, X_CM, Y_CM, Scene
from evotick_sims.sensors.base import Reader, Sensor
from evotick_sims.sensors.panorama.camera import Camera
from evotick_sims.sensors.panorama.drawing import draw
from evotick_sims.sensors.panorama.room import Room, blank_room, rendered_room
from evotick_sims.sensors.panorama.sampled import room_for
from evotick_sims.sensors.raycast import look, new_view
from evotick_sims.simulation import Simulation
from evotick_sims.trials import Noise, Use
from evotick_sims.world import world_of

# A step's random numbers: each filter's noise, then these.
_SAMPLE, _GRAIN, _CHANCES = range(FILTERS, FILTERS + 3)
_GRAIN_ROWS = 56
_CACHE_LINE_BYTES = 64


class _Optics(NamedTuple):
    sight: Singles
    grain: Singles
    """Pixel noise, of which each frame takes a random stretch."""
    eye_cm: float
    shows_obstacles: bool


class VisualFilters(Sensor, frozen=True):
    camera: Camera
    genes: NDArray[Any]
    """A row for each copy of the trials."""
    drawn_delays_s: Sequence[float] = ()
    """Each trial's, if they differ."""

    channels = VISION_NAMES
    is_abstract: ClassVar[bool] = True
    limits: ClassVar[tuple[float, float]] = (0.0, 1.0)

    def delays_s(self, robots_delays_s: Sequence[float]) -> Sequence[float]:
        return self.drawn_delays_s or super().delays_s(robots_delays_s)

    def build(self, scene: Scene) -> Reader:
        perception = (tuple(decode_filters(self.genes)), integral_rows(), np.zeros(FILTERS))
        arguments = (*scene.kernel_arguments(), *_camera_arguments(scene.arena, self.camera), *perception)
        return partial(self._fill_with, arguments, Noise(scene.trials, Use.CAMERA, _CHANCES, uniform=True))

    def _fill_with(self, arguments: tuple[Any, ...], chances: Noise, readings: Floats) -> None:
        _read(*arguments, next(chances), readings)  # type: ignore[call-arg]


class Panoramas:
    """The pictures themselves, as late as the camera is. Only poses wait in the delay, so a step draws nothing."""

    def __init__(self, simulation: Simulation, camera: Camera, drawn_delays_s: Sequence[float] = ()) -> None:
        self._settings, self._delays_s = camera, drawn_delays_s or [camera.delay_s] * len(simulation.trials)
        self._chances = Noise(simulation.trials, Use.CAMERA, _CHANCES, uniform=True)
        simulation.attach(self._connect)
        self._line.advance()

    def _connect(self, simulation: Simulation) -> None:
        self._world, self._camera = tuple(simulation.world), _camera_arguments(simulation.arena, self._settings)
        copy_state = partial(np.copyto, src=simulation.state)
        self._line = simulation.add_delay_line(copy_state, simulation.state.copy(), slice(None), self._delays_s)

    def picture(self, robot: int = 0) -> Image:
        _photograph(self._world, self._line.arrived, robot, *self._camera, next(self._chances)[0])
        return as_picture(self._camera[-1])


def _camera_arguments(arena: Arena, camera: Camera) -> tuple[Any, Any, Singles]:
    if camera.blank:
        room = blank_room()
    else:
        room = (
            room_for(arena, Path(camera.survey)) if camera.survey else rendered_room(arena.emptied(), camera.height_cm)
        )
    optics = _Optics(new_view(COLUMNS, math.tau), _grain(camera.pixel_noise), float(camera.height_cm), not camera.blank)
    return tuple(room), tuple(optics), pixel_rows(3, ROWS, COLUMNS)


@cache
def _grain(size: float) -> Singles:
    grain = pixel_rows(_GRAIN_ROWS + ROWS, COLUMNS)
    grain[:] = np.random.RandomState(0).normal(0, size, grain.shape)  # This generator's stream is frozen.
    return grain


@inlined
def _nearest(place_cm: float, first_cm: float, step_cm: float, count: int) -> int:
    return min(max(int((place_cm - first_cm) / step_cm + 0.5), 0), count - 1)


@inlined
def _turn(stored: NDArray[np.uint8], heading_rad: float, grain: Singles, planes: Singles) -> None:
    shift = -heading_rad / PIXEL_RAD
    first = math.floor(shift)
    share, blocks = shift - first, COLUMNS // PIXEL_WIDTH
    for block in range(blocks):
        start = (first + block * PIXEL_WIDTH) % COLUMNS
        for row in range(ROWS):
            speck = load(grain, row * blocks + block)
            for colour in range(3):
                left, right = load(stored[colour, row, start:], 0), load(stored[colour, row, start + 1 :], 0)
                store(planes, (colour * ROWS + row) * blocks + block, speck + (1.0 - share) * left + share * right)


@kernel
def _photograph(
    world_fields: Any, state: Floats, robot: int, room_fields: Any, optics_fields: Any, planes: Singles, chances: Floats
) -> None:
    world, room, optics = world_of(world_fields, robot), Room(*room_fields), _Optics(*optics_fields)
    own, views = state[:, robot], room.views
    column = _nearest(own[X_CM], room.first_x_cm, room.step_x_cm, views.shape[0])
    row = _nearest(own[Y_CM], room.first_y_cm, room.step_y_cm, views.shape[1])
    stored = views[column, row, int(chances[_SAMPLE] * views.shape[2])]
    has_obstacles = optics.shows_obstacles and world.solids > BOUNDS
    for line in range(0, stored.size // PIXEL_WIDTH, _CACHE_LINE_BYTES // PIXEL_WIDTH):
        prefetch(stored, line)
    if has_obstacles:
        obstacles = world.obstacles[BOUNDS : world.solids]
        look(obstacles, own[X_CM], own[Y_CM], own[AHEAD_X], own[AHEAD_Y], optics.sight)
    _turn(stored, own[HEADING_RAD], optics.grain[int(chances[_GRAIN] * _GRAIN_ROWS) :], planes)
    if has_obstacles:
        draw(optics.sight, optics.eye_cm, planes)


@kernel
def _read(
    world_fields: Any,
    state: Floats,
    active: Flags,
    room_fields: Any,
    optics_fields: Any,
    planes: Singles,
    filter_fields: Any,
    integrals: Singles,
    outputs: Floats,
    chances: Floats,
    readings: Floats,
) -> None:
    for robot in range(len(active)):
        if active[robot]:
            copy, own_chances = robot // len(chances), chances[robot % len(chances)]
            _photograph(world_fields, state, robot, room_fields, optics_fields, planes, own_chances)
            perceive(planes, filter_fields, copy, own_chances, integrals, outputs)
            for index in range(FILTERS):
                readings[index, robot] = outputs[index]

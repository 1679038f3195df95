"""Panoramas from MuJoCo's renderer."""

import math
from contextlib import ExitStack
from functools import cache
from typing import Self

import numpy as np

from evotick_runtime.arrays import Indices
from evotick_runtime.errors import InputError
from evotick_runtime.perception.retina import COLUMNS, PIXEL_RAD, ROWS, Image, as_picture, as_planes
from evotick_sims.mujoco.mjcf import CAMERAS
from evotick_sims.mujoco.simulation import MujocoSimulation, mujoco
from evotick_sims.scene import POSE
from evotick_sims.sensors.panorama.camera import Camera
from evotick_sims.sensors.panorama.sensor import Panoramas
from evotick_sims.trials import Use

_WIDTH_PX, _HEIGHT_PX = 128, 72
"""Of each camera, whose field of view is a quarter of a turn across."""
_SAMPLES = 4
"""Along each side of a panorama's pixel."""


class RenderedPanoramas(Panoramas):
    """Use it in a `with` block."""

    def __init__(self, simulation: MujocoSimulation, camera: Camera) -> None:
        self._stream, self._open = simulation.trials[0].stream(Use.CAMERA), ExitStack()
        self._simulation, self._model = simulation, None
        super().__init__(simulation, camera)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self._open.close()

    def picture(self, robot: int = 0) -> Image:
        if self._model is not self._simulation.model:
            self._open_renderer()
        x_cm, y_cm, heading_rad = self._line.arrived[POSE, robot]
        self._data.mocap_pos = x_cm / 100, y_cm / 100, self._settings.height_cm / 100
        self._data.mocap_quat = math.cos(heading_rad / 2), 0, 0, math.sin(heading_rad / 2)
        mujoco.mj_kinematics(self._model, self._data)
        mujoco.mj_camlight(self._model, self._data)
        frames = []
        for camera in range(CAMERAS):
            self._renderer.update_scene(self._data, camera)
            frames.append(self._renderer.render())
        view = np.reshape(frames, (-1, 3))[_samples()].mean(axis=(1, 3))
        return as_picture(as_planes(view + self._stream.normal(0, self._settings.pixel_noise, (ROWS, COLUMNS, 1))))

    def _open_renderer(self) -> None:
        self._open.close()
        model = self._model = self._simulation.model
        model.cam_fovy, self._data = math.degrees(2 * math.atan(_HEIGHT_PX / _WIDTH_PX)), mujoco.MjData(model)
        try:
            self._renderer = self._open.enter_context(mujoco.Renderer(model, _HEIGHT_PX, _WIDTH_PX, model.ngeom + 10))
        except (mujoco.FatalError, RuntimeError, AttributeError) as error:
            raise InputError(
                f"MuJoCo cannot draw here ({error}); with no display, install OSMesa (Debian's libosmesa6)"
            ) from None


@cache
def _samples() -> Indices:
    """Shape (rows, samples, columns, samples): places among all the cameras' pixels."""
    angles_rad = (0.5 - (np.arange(COLUMNS * _SAMPLES) + 0.5) / (COLUMNS * _SAMPLES)) * math.tau
    slopes = (ROWS / 2 - (np.arange(ROWS * _SAMPLES)[:, None] + 0.5) / _SAMPLES) * PIXEL_RAD
    cameras = np.rint(angles_rad / math.tau * CAMERAS)
    aside_rad = angles_rad - cameras * math.tau / CAMERAS
    x = (_WIDTH_PX / 2 * (1 - np.tan(aside_rad))).astype(np.int64)
    y = (_HEIGHT_PX / 2 - _WIDTH_PX / 2 * slopes / np.cos(aside_rad)).astype(np.int64)
    places = (cameras.astype(np.int64) % CAMERAS * _HEIGHT_PX + y) * _WIDTH_PX + x
    return np.asarray(places.reshape(ROWS, _SAMPLES, COLUMNS, _SAMPLES))

"""One robot whose motion, contacts and rays are MuJoCo's."""

import cmath
import math
from typing import Any

import numpy as np

from evotick_runtime.arrays import Floats, Indices
from evotick_runtime.errors import InputError
from evotick_sims.motors import first_targets
from evotick_sims.mujoco.library import load_mujoco
from evotick_sims.mujoco.mjcf import SOLID_GROUP, wheel_radius_m, world_xml
from evotick_sims.mujoco.sensors import RayInfrared
from evotick_sims.robot import steps_in
from evotick_sims.scene import LEFT_WHEEL, POSE, STEPS, TOUCHING
from evotick_sims.sensors.base import Sensor
from evotick_sims.sensors.infrared import Infrared
from evotick_sims.simulation import Simulation

mujoco = load_mujoco()

_LONGEST_TIMESTEP_S = 0.004
_SOLIDS_ONLY = (np.arange(6) == SOLID_GROUP).astype(np.uint8)


class MujocoSimulation(Simulation):
    """Rounding, the deadband, noise, the link and the task's rules stay ours. Friction decides slip and sliding.

    A wheel's speed in the scene is the one that would explain how the body really moved.
    """

    model: Any = None
    data: Any

    def cast_rays(self, angles_rad: Floats, place_cm: complex = 0j) -> tuple[Floats, Indices]:
        """From a place on the robot: how far each runs, in centimetres, and the row of the obstacle that it meets."""
        x_cm, y_cm, heading_rad = self.state[POSE, 0]
        start_m = (complex(x_cm, y_cm) + place_cm * cmath.rect(1, heading_rad)) / 100
        origin, count = np.array([start_m.real, start_m.imag, wheel_radius_m(self.settings.robot)]), len(angles_rad)
        rays = np.column_stack([np.cos(angles_rad + heading_rad), np.sin(angles_rad + heading_rad), np.zeros(count)])
        geoms, lengths_m = np.zeros(count, np.int32), np.zeros(count)
        mujoco.mj_multiRay(
            self.model, self.data, origin, rays.ravel(), _SOLIDS_ONLY, True, -1, geoms, lengths_m, None, count, 1e3
        )
        return np.where(geoms < 0, np.inf, 100 * lengths_m), self._rows_of_geoms[geoms]

    def _sensors(self) -> list[Sensor]:
        """A table of real readings casts no rays, so it stays."""
        return [
            RayInfrared(each.robot, each.drawn) if isinstance(each, Infrared) and not each.robot.ir_wall_table else each
            for each in super()._sensors()
        ]

    def _build(self) -> None:
        if any(rule.disc_radius_cm for rule in self._rules):
            raise InputError("in MuJoCo a robot is alone; use evotick's own physics for rivals and other discs")
        super()._build()
        self._substeps = steps_in(self.step_s, _LONGEST_TIMESTEP_S)
        solids = self.world.obstacles[0, : self.world.solids]
        text, rows = world_xml(self.arena, solids, self.robots[0], self.step_s / self._substeps)
        self._rows_of_geoms, earlier = np.array(rows), self.model and self.data
        self.model = mujoco.MjModel.from_xml_string(text)
        self.data = mujoco.MjData(self.model)
        if earlier:
            self.data.qpos, self.data.qvel = earlier.qpos, earlier.qvel
        mujoco.mj_forward(self.model, self.data)

    def _drive_wheels(self, commands: Floats, noises: Floats, mishaps: Floats) -> int:
        robot, data, (x_cm, y_cm, heading_rad) = self.robots[0], self.data, self.state[POSE, 0].tolist()
        start_cm = complex(x_cm, y_cm)
        if abs(self._place_cm() - start_cm) + abs(cmath.rect(1, heading_rad) - self._facing()) > 1e-6:
            self._set_down(start_cm, heading_rad)
        shares = first_targets(self._drives, self.state, commands, noises, mishaps)
        data.ctrl = np.multiply(shares, robot.top_speed_cm_s / 100 / wheel_radius_m(robot))
        place_cm, facing, forward_cm, turn_rad, touched = start_cm, self._facing(), 0.0, 0.0, False
        for _ in range(self._substeps):
            mujoco.mj_step(self.model, data)
            was_cm, faced, place_cm, facing = place_cm, facing, self._place_cm(), self._facing()
            forward_cm += ((place_cm - was_cm) / facing).real
            turn_rad += cmath.phase(facing / faced)
            touched |= data.sensordata[0] > 0
        self.put(np.ones(1, np.bool_), place_cm.real, place_cm.imag, heading_rad + turn_rad)
        aside_cm = turn_rad * robot.wheel_base_cm / 2
        wheels_cm = np.array([forward_cm - aside_cm, forward_cm + aside_cm])
        self.state[LEFT_WHEEL : LEFT_WHEEL + 2, 0] = wheels_cm / (robot.top_speed_cm_s * self.step_s)
        self.state[TOUCHING] = touched
        self.state[STEPS] += 1
        return int(self.active[0])

    def _set_down(self, place_cm: complex, heading_rad: float) -> None:
        mujoco.mj_resetData(self.model, self.data)
        self.data.qpos[:2] = place_cm.real / 100, place_cm.imag / 100
        self.data.qpos[3:7] = math.cos(heading_rad / 2), 0, 0, math.sin(heading_rad / 2)

    def _place_cm(self) -> complex:
        return 100 * complex(*self.data.qpos[:2].tolist())

    def _facing(self) -> complex:
        w, x, y, z = self.data.qpos[3:7].tolist()
        return cmath.rect(1, math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z)))

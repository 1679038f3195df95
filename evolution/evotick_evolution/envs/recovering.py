"""Recovery from faults, for a scenario's robots."""

import math

import numpy as np

from evotick_evolution.envs.base import BatchEnv
from evotick_evolution.envs.scenario import Scenario
from evotick_runtime.arrays import Floats
from evotick_runtime.controllers.inputs import required_channels
from evotick_runtime.recovery.flat_wall import FlatWall
from evotick_runtime.recovery.recovery import Recovery
from evotick_runtime.recovery.self_model import SOUND_MOTORS, Design, is_invertible
from evotick_runtime.wheeled import IR_NAMES
from evotick_sims.flat_wall import wall_readings
from evotick_sims.robot import Robot

_HEADINGS, _GAPS = 48, 24


def design_of(scenario: Scenario, robot: Robot) -> Design:
    """From the robot's sizes, and the faults that the controller was evolved with. It holds none of today's faults."""
    known, arena = scenario.known_body, scenario.required_arena()
    read = required_channels(scenario.controller.inputs)
    is_own = any(name in read for name in robot.ir_names) and not any(name in read for name in IR_NAMES)
    left_out = (*known.dead_sensors, *known.harmed_sensors, *robot.sound().blind_channels())
    names = [name for name in (robot.ir_names if is_own else IR_NAMES) if name not in left_out]
    if robot.encoders and not {*names} & {*read}:  # Neither the controller nor the motors' test needs them.
        names = []
    headings_rad, gaps_cm = np.arange(_HEADINGS) * math.tau / _HEADINGS, np.linspace(0, robot.ir_range_cm, _GAPS)
    wall = FlatWall(wall_readings(robot, names, headings_rad, gaps_cm), float(gaps_cm[1] / robot.top_speed_cm_s))
    bearings_rad = dict(zip(names, wall.bearings_rad(), strict=True))
    crossing_s = max(arena.width_cm, arena.height_cm) / robot.top_speed_cm_s
    motor_map = known.motor_map if is_invertible(known.motor_map) else SOUND_MOTORS
    spin_rad_s = 2 * robot.top_speed_cm_s / robot.wheel_base_cm
    return Design(bearings_rad, wall, spin_rad_s, crossing_s, motor_map, known.delay_s)


class RecoveringEnv:
    """A `BatchEnv` in which each robot has a `Recovery` of its own between its controller and its body."""

    def __init__(self, env: BatchEnv, design: Design) -> None:
        self._env, self._steps = env, 0
        self.senses, self.image_senses, self.commands = env.senses, env.image_senses, env.commands
        self.variables, self.step_s, self.active, self.inspect = env.variables, env.step_s, env.active, env.inspect
        self.recoveries = [Recovery(design) for _ in env.active]
        self._rows = {name: row for row, name in enumerate(env.senses) if name not in env.image_senses}

    @property
    def steps_taken(self) -> Floats:
        return self._env.steps_taken

    def sense(self) -> Floats:
        readings = self._env.sense().copy()
        columns = readings[list(self._rows.values())].T.tolist()
        for robot in np.flatnonzero(self.active).tolist():
            values = dict(zip(self._rows, columns[robot], strict=True))
            for name, value in self.recoveries[robot].sensed(values, self._steps * self.step_s).items():
                readings[self._rows[name], robot] = value
        return readings

    def drive(self, commands: Floats) -> int:
        sent, wanted = commands.copy(), np.nan_to_num(commands[:2]).T.tolist()
        for robot in np.flatnonzero(self.active).tolist():
            sent[:2, robot] = self.recoveries[robot].driven(*wanted[robot])
        self._steps += 1
        return self._env.drive(sent)

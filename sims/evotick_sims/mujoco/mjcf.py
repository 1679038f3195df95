"""Describe an arena and a robot in MuJoCo's XML. Its lengths are metres. Masses and frictions are assumed."""

import math
from collections.abc import Iterator

import numpy as np

from evotick_runtime.arrays import Floats
from evotick_sims.arena import BOUNDS, Arena
from evotick_sims.geometry import BLUE, COS, HEIGHT, LENGTH, RADIUS, RED, SIN, X, Y
from evotick_sims.robot import Robot
from evotick_sims.sensors.panorama.room import FLOOR_COLOUR, decorations

SOLID_GROUP = 0
"""Rays meet only this group of geoms, and cameras see only it and the next."""
CAMERAS = 4
"""They share a place and face different ways, a quarter of a turn apart."""
LEAST_LAG_S = 0.01

_KG_PER_CM2 = 0.330 / 6.5**2
"""Of the square of the radius. A K-Junior weighs about 330 g."""
_WHEEL_SHARE = 0.25
"""A wheel's radius, as a share of the robot's."""
_ROTOR_SHARE = 3.0
"""A geared motor's inertia, as a multiple of its half of the robot's. So it turns about as promptly as it drives."""
_THINNEST_CM, _BOUND_CM, _LAYER_CM = 0.05, 10.0, 0.02


def wheel_radius_m(robot: Robot) -> float:
    return _WHEEL_SHARE * robot.radius_cm / 100


def world_xml(arena: Arena, solids: Floats, robot: Robot, timestep_s: float) -> tuple[str, list[int]]:
    """Return the XML, and for each of its first geoms the row of `solids` that it is a part of."""
    tallest_cm = math.hypot(arena.width_cm, arena.height_cm)
    parts = [(row, geom) for row, solid in enumerate(solids) for geom in _solid(solid, row < BOUNDS, tallest_cm)]
    planks, sheets = decorations(arena)
    layers = [*((plank, 1) for plank in planks), *((sheet, 2 + place) for place, sheet in enumerate(sheets))]
    pictures = [_box(each, 0, layer * _LAYER_CM, tallest_cm, "picture") for each, layer in layers]
    facings = [math.tau * side / CAMERAS for side in range(CAMERAS)]
    cameras = [f'<camera xyaxes="{math.sin(each):.9f} {-math.cos(each):.9f} 0 0 0 1"/>' for each in facings]
    text = f"""<mujoco>
      <compiler angle="radian"/>
      <option timestep="{timestep_s!r}" integrator="implicitfast" cone="elliptic"/>
      <statistic extent="{tallest_cm / 100}"/>
      <visual>
        <headlight ambient="1 1 1" diffuse="0 0 0" specular="0 0 0"/>
        <map znear="{robot.radius_cm / tallest_cm / 3}" zfar="2" haze="0"/>
        <quality offsamples="0" shadowsize="0"/>
      </visual>
      <default>
        <default class="solid"><geom group="{SOLID_GROUP}" contype="0" conaffinity="2" friction="0.3"/></default>
        <default class="picture"><geom group="{SOLID_GROUP + 1}" contype="0" conaffinity="0"/></default>
        <default class="robot"><geom group="3" contype="1" conaffinity="0" mass="1e-4" solref="0.01 1"/></default>
      </default>
      <worldbody>
        {"".join(geom for _, geom in parts)}
        {"".join(pictures)}
        <geom type="plane" size="0 0 1" group="{SOLID_GROUP + 1}" contype="0" rgba="{_rgba(np.array(FLOOR_COLOUR))}"/>
        <body name="eye" mocap="true">{"".join(cameras)}</body>
      </worldbody>
      {_robot(robot)}
    </mujoco>"""
    return text, [row for row, _ in parts]


def _robot(robot: Robot) -> str:
    """A body with a drum's mass, on two ball wheels and two casters. A servo's gain gives each wheel its lag."""
    radius_m, wheel_m, mass_kg = robot.radius_cm / 100, wheel_radius_m(robot), _KG_PER_CM2 * robot.radius_cm**2
    tilt_kg_m2 = mass_kg * (3 * radius_m**2 + wheel_m**2) / 12
    half_kg_m2 = mass_kg / 2 * wheel_m**2
    gain = (1 + _ROTOR_SHARE) * half_kg_m2 / max(robot.motor_lag_s, LEAST_LAG_S)
    wheels = [
        f'<body pos="0 {side * robot.wheel_base_cm / 200} 0"><geom size="{wheel_m}"/>'
        f'<joint name="{name}" axis="0 1 0" armature="{_ROTOR_SHARE * half_kg_m2}"/></body>'
        for name, side in (("left", 1), ("right", -1))
    ]
    # The casters are a little smaller, so that the wheels carry the weight.
    casters = [
        f'<geom size="{0.99 * wheel_m}" pos="{end * 0.7 * radius_m} 0 0" condim="1" priority="1"/>' for end in (1, -1)
    ]
    corners_m = " ".join(f"{x / 100} {y / 100} {up * wheel_m / 2}" for x, y in robot.outline_cm for up in (-1, 1))
    asset = f'<asset><mesh name="outline" vertex="{corners_m}"/></asset>' if corners_m else ""
    shape = 'type="mesh" mesh="outline"' if corners_m else f'type="cylinder" size="{radius_m} {wheel_m / 2}"'
    return f"""{asset}<worldbody><body pos="0 0 {wheel_m}" childclass="robot">
        <freejoint/>
        <body>
          <inertial pos="0 0 0" mass="{mass_kg}" diaginertia="{tilt_kg_m2} {tilt_kg_m2} {mass_kg * radius_m**2 / 2}"/>
          <geom {shape} contype="2" friction="0.3"/>
          <site name="shell" size="{2 * radius_m}" group="3"/>
        </body>
        {"".join(wheels + casters)}
      </body></worldbody>
      <actuator><velocity joint="left" kv="{gain}"/><velocity joint="right" kv="{gain}"/></actuator>
      <sensor><touch site="shell"/></sensor>"""


def _solid(obstacle: Floats, is_bound: bool, tallest_cm: float) -> Iterator[str]:
    if is_bound:  # The bounds run anticlockwise, so their thickness is to their right.
        yield _box(obstacle, -_BOUND_CM, _BOUND_CM, tallest_cm, "solid")
        return
    radius_cm = max(obstacle[RADIUS], _THINNEST_CM)
    if obstacle[LENGTH]:
        yield _box(obstacle, 0, radius_cm, tallest_cm, "solid")
    for along_cm in {0.0, obstacle[LENGTH]}:
        yield _geom(obstacle, (along_cm, 0), "cylinder", (radius_cm,), tallest_cm, "solid")


def _box(obstacle: Floats, beside_cm: float, half_width_cm: float, tallest_cm: float, role: str) -> str:
    half_cm = obstacle[LENGTH] / 2
    return _geom(obstacle, (half_cm, beside_cm), "box", (half_cm, half_width_cm), tallest_cm, role)


def _geom(
    obstacle: Floats, at_cm: tuple[float, float], shape: str, size_cm: tuple[float, ...], tallest_cm: float, role: str
) -> str:
    """It stands on the floor. `at_cm` is in the obstacle's own frame."""
    facing, half_cm = complex(obstacle[COS], obstacle[SIN]), min(obstacle[HEIGHT], tallest_cm) / 2
    centre = complex(obstacle[X], obstacle[Y]) + facing * complex(*at_cm)
    place, size = (
        " ".join(f"{cm / 100:.9g}" for cm in (*each, half_cm)) for each in ((centre.real, centre.imag), size_cm)
    )
    turn = f'euler="0 0 {np.angle(facing):.9f}"'
    colour = _rgba(obstacle[RED : BLUE + 1])
    return f'<geom class="{role}" type="{shape}" pos="{place}" size="{size}" {turn} rgba="{colour}"/>'


def _rgba(colour: Floats) -> str:
    return " ".join(f"{shade / 255:.4f}" for shade in (*colour, 255))

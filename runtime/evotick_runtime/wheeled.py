"""The channels that two-wheeled robots offer, simulated or real."""

from collections.abc import Iterable, Mapping

from evotick_runtime.interfaces import Channel

DIRECTIONS = ("left", "front_left", "front", "front_right", "right", "rear")


def levels(names: Iterable[str]) -> tuple[Channel, ...]:
    return tuple(Channel(name, low=0.0, high=1.0) for name in names)


IR_NAMES = tuple(f"ir_{direction}" for direction in DIRECTIONS)
"""Proximity: 0 is nothing in range, 1 is near."""
LIGHT_NAMES = tuple(f"light_{direction}" for direction in DIRECTIONS)
"""Ambient light: 0 is dark."""
PIXEL_NAMES = tuple(f"pixel_{number}" for number in range(64))
"""A line camera, from left to right: 0 is black."""
VISION_NAMES = tuple(f"vision_{number}" for number in range(5))
"""The evolved filters on a panoramic camera."""
WHEEL_NAMES = ("left", "right")
"""Each wheel's share of full drive; positive is forward."""

WHEEL_SPEED_NAMES = ("wheel_left", "wheel_right")
"""Senses: each wheel's measured speed, as a share of full drive."""

POSE_NAMES = ("x_cm", "y_cm", "heading_rad")
MOVE_NAMES = ("left_wheel", "right_wheel", "touching")
"""What a simulator knows of a step: each wheel's true share of its top speed, and whether it ended in contact."""

TRUE_PROXIMITY = "true_proximity"
"""A variable, where the driving score is kept: the most that a sound sensor would read of white obstacles."""

IR_CHANNELS = levels(IR_NAMES)
WHEEL_CHANNELS = tuple(Channel(name, low=-1.0, high=1.0) for name in WHEEL_NAMES)
WHEEL_SPEED_CHANNELS = tuple(Channel(name) for name in WHEEL_SPEED_NAMES)


def direction_of(angle_deg: float) -> int:
    """The place in `DIRECTIONS` that a sensor feeds, from its angle anticlockwise from ahead."""
    eighths = round(((angle_deg + 180) % 360 - 180) / 45)
    return 2 - eighths if abs(eighths) <= 2 else DIRECTIONS.index("rear")


def common_levels(own_levels: Mapping[str, float], angles_deg: Mapping[str, float]) -> dict[str, float]:
    """The six common channels: each is the most that any sensor in its direction reads, or 0 if there is none."""
    pooled = dict.fromkeys(IR_NAMES, 0.0)
    for name, angle_deg in angles_deg.items():
        common = IR_NAMES[direction_of(angle_deg)]
        pooled[common] = max(pooled[common], own_levels[name])
    return pooled

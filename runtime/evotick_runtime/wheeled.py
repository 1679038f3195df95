"""The channels that every two-wheeled robot offers, simulated or real."""

from evotick_runtime.seam import Channel

IR_CHANNELS = tuple(
    Channel(f"ir_{place}", low=0.0, high=1.0)
    for place in ("left", "front_left", "front", "front_right", "right", "rear")
)
"""Proximity: 0 is nothing in range, 1 is near."""

WHEEL_CHANNELS = (Channel("left", low=-1.0, high=1.0), Channel("right", low=-1.0, high=1.0))
"""Each wheel's share of full drive; positive is forward."""

"""The original K-Team Koala. The order of its sensors is from memory of the literature."""

from evotick_drivers.robots.khepera import K213, KTeamFirmware
from evotick_drivers.robots.model import RobotModel

_ONE_SIDE = {
    "6": "ir_front",
    "11": "ir_front",
    "17": "ir_front",
    "46": "ir_front_{side}",
    "90_fore": "ir_{side}",
    "90_aft": "ir_{side}",
    "135": "ir_rear",
    "180": "ir_rear",
}

MODEL = RobotModel(
    name="koala",
    baud=38_400,
    stop_bits=2,
    full_drive=18,
    max_drive=127,
    speed_unit_cm_s=0.45,
    sensors={
        f"ir_{side}_{facing}": feeds.format(side=side)
        for side in ("left", "right")
        for facing, feeds in _ONE_SIDE.items()
    },
    full_scale=1023,
    extras={"k213": K213},
    firmware=KTeamFirmware,
)

"""What the Thymio's driver and its emulator both know of it."""

from evotick_drivers.robots.drive_scale import DriveScale

NAME, NODE_NAME = "thymio", "thymio-II"
SCALE = DriveScale(usual=241, most=500, unit_cm_s=16.6 / 500)
SENSOR_ANGLES_DEG = {
    "ir_left_40": 40,
    "ir_left_20": 20,
    "ir_0": 0,
    "ir_right_20": -20,
    "ir_right_40": -40,
    "ir_left_180": 180,
    "ir_right_180": 180,
}
PROXIMITY, GROUND, SPEEDS = "prox.horizontal", "prox.ground.delta", ("motor.left.speed", "motor.right.speed")
PROXIMITY_SCALE, GROUND_SCALE = 4500, 1023
GROUND_NAMES = ("ground_left", "ground_right")
"""How much light the floor sends back: 0 is black, or a table's edge."""

"""What is taken of a ROS robot when no champion says more. The figures are those of the TurtleBot 3's preset."""

from evotick_drivers.robots.drive_scale import DriveScale
from evotick_runtime.perception.lidar import Pooling

NAME, SCHEME = "turtlebot3", "ros2"
SCALE = DriveScale(usual=120, most=2000, unit_cm_s=0.1)
"""In millimetres a second."""
WHEEL_BASE_CM = 16.0
POOLING = Pooling(12, 350.0, 0.0, ((13.0, 1.0), (22.0, 0.0)))

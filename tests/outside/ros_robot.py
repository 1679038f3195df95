"""A round robot in a square room, on rclpy. It runs in a peer's environment, and prints each command that it hears.

python ros_robot.py NAMESPACE Twist|TwistStamped
"""

import cmath
import math
import sys

import geometry_msgs.msg
import rclpy
from nav_msgs.msg import Odometry
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import LaserScan

HALF_SIDE_M, STEP_S = 0.8, 0.02
place_m, heading_rad, twist, steps = 0.4 + 0j, 0.0, geometry_msgs.msg.Twist(), 0


def hear(message):
    global twist
    twist = getattr(message, "twist", message)
    print(twist.linear.x, twist.angular.z, max(abs(place_m.real), abs(place_m.imag)), flush=True)


def range_m(angle_rad):
    way = cmath.rect(1, heading_rad + angle_rad)
    pairs = (place_m.real, way.real), (place_m.imag, way.imag)
    return min((math.copysign(HALF_SIDE_M, along) - at) / along for at, along in pairs if along)


def step():
    global place_m, heading_rad, steps
    place_m += cmath.rect(twist.linear.x * STEP_S, heading_rad)
    heading_rad, steps = heading_rad + twist.angular.z * STEP_S, steps + 1
    if steps % 2:
        report = Odometry(child_frame_id="base_link")
        report.twist.twist = twist
        odometry.publish(report)
    if not steps % 10:  # As some real lidars do, it starts behind, and its number of beams varies.
        beams = 230 + steps % 7
        scan = LaserScan(angle_min=-math.pi, angle_increment=math.tau / beams, range_min=0.12, range_max=3.5)
        scan.header.stamp, scan.header.frame_id = node.get_clock().now().to_msg(), "base_scan"
        scan.ranges = [range_m(n * math.tau / beams - math.pi) if n % 19 else math.nan for n in range(beams)]
        scans.publish(scan)


rclpy.init()
node = rclpy.create_node("robot", namespace=sys.argv[1])
scans = node.create_publisher(LaserScan, "scan", qos_profile_sensor_data)
odometry = node.create_publisher(Odometry, "odom", 10)
node.create_subscription(getattr(geometry_msgs.msg, sys.argv[2]), "cmd_vel", hear, 10)
node.create_timer(STEP_S, step)
rclpy.spin(node)

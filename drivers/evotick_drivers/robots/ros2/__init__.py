"""Any ROS 2 robot with a lidar and two wheels, spoken to in DDS with no ROS installed."""

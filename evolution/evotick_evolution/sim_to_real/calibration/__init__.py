"""Fit the simulator's robot to a recording of a real one."""

"""Fit the simulator to a real robot and a real room."""

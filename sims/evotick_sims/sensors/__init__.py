"""Simulated sensors. Each reads a whole batch of robots at once."""

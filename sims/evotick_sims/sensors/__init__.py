"""Simulated sensors. Each reads a whole fleet at once."""

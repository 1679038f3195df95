"""Batch environments, the one loop that steps them, and the trajectory that it records."""

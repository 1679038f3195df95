"""Runs kept as MCAP files: writing them, reading what survives, and using them again."""

"""Searches: each makes a generation from the state that the last one left."""

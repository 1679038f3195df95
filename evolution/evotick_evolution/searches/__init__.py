"""Searches: each breeds a generation from the one before."""

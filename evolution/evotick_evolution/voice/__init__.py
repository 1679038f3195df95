"""Spoken words as a controller's input."""

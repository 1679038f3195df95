"""Evolve robot controllers in a fast simulator, then run them live."""

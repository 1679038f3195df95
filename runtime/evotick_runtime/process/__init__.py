"""Signals, clean-up, priority and helper processes."""

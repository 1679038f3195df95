"""Conditions by seeds, with statistics."""

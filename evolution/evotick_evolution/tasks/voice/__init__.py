"""Telling two spoken words apart."""

"""Clients and emulators for chips, robots and cameras, around I/O-free protocol cores."""

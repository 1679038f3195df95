"""Real and emulated devices, joined to a controller."""

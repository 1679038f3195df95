"""The tick API and everything that runs a controller at a fixed rate."""

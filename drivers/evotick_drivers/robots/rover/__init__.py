"""A home-made rover that runs our own Arduino sketch."""

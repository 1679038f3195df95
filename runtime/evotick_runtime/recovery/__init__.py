"""Recovery from faults, round any controller of a two-wheeled robot, from its own senses and commands alone."""

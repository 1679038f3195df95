"""Your own arena and your own fitness: cover as much ground as possible."""

import evotick

ARENA = {
    "width_cm": 120,
    "height_cm": 80,
    "cylinders": [{"centre_cm": [40, 40], "radius_cm": 8}, {"centre_cm": [85, 30], "radius_cm": 5}],
}


def ground_covered(run):
    """Arrays have a row for each step and a column for each robot. Return a score for each robot."""
    return run.squares_visited(10)


result = evotick.evolve(arena=ARENA, fitness=ground_covered, controller="mlp", generations=40, out="runs/explorer")
print(result.fitness, result.report)

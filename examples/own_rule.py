"""A task with state: shuttle between two walls. The robot is told which one it should go to next."""

import numpy as np

import evotick


class Shuttle(evotick.Rule):
    variables = ("go_east", "trips")  # Each has a value for each robot, and starts at 0.

    def step(self, scene):
        arrived = np.where(scene["go_east"], scene["x_cm"] > 70, scene["x_cm"] < 30)
        scene["trips"] += arrived
        scene["go_east"] = np.logical_xor(scene["go_east"], arrived)


task = evotick.Task(
    name="shuttle",
    fitness=lambda run: run.final("trips"),
    rules=[Shuttle()],
    settings={"controller.inputs": [*evotick.IR_NAMES, "go_east"], "trial.duration_s": 100},
)
result = evotick.evolve(task, generations=30, out="runs/shuttle")
print(result.fitness, result.report)
print(evotick.run(result.champion, seconds=1))

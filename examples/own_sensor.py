"""A sensor of your own, in plain NumPy: a compass, with which a robot learns to drive north."""

import numpy as np

import evotick


class Compass(evotick.Sensor):
    noise_rad: float = 0.05  # A setting, which champions store.

    channels = ("north_ahead", "north_left")

    def read(self, scene):
        """Return a row for each channel and a column for each robot."""
        to_north_rad = np.pi / 2 - scene["heading_rad"] + self.noise_rad * scene.random("compass", normal=True)
        return [np.cos(to_north_rad), np.sin(to_north_rad)]


def northward_cm(run):
    return run.y_cm[-1] - run.y_cm[0]


settings = {"robot.sensors": [Compass()], "controller.inputs": Compass.channels, "trial.duration_s": 20}
arena = {"width_cm": 400, "height_cm": 400, "start_cm": [200, 200]}
result = evotick.evolve(
    arena=arena, fitness=northward_cm, controller="mlp", settings=settings, generations=20, out="runs/north"
)
print(result.fitness, result.report)

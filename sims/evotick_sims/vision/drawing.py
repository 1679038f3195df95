"""Draw upright obstacles over a panorama, with a row in each lane."""

import numpy as np

from evotick_runtime.arrays import Floats
from evotick_runtime.kernels import inlined
from evotick_runtime.lanes import WIDTH, larger, load, smaller, store
from evotick_runtime.perception.retina import ROWS
from evotick_sims.geometry import HEIGHT, RED
from evotick_sims.senses.sight import HIT_CM, OBSTACLE

ROW_FEET = (ROWS / 2 - 1 - np.arange(ROWS, dtype=np.float64))[None]
"""How many rows above the horizon each row's lower edge is."""


@inlined
def draw(obstacles: Floats, view: Floats, row_feet: Floats, eye_cm: float, row_slope: float, strips: Floats) -> None:
    """Paint what `look` found. A row is covered in proportion, so edges move smoothly with distance."""
    feet = load(row_feet, 0)
    for block in range(view.shape[1]):
        for lane in range(WIDTH):
            if view[OBSTACLE, block, lane] >= 0.0:
                obstacle = obstacles[int(view[OBSTACLE, block, lane])]
                rows_per_cm = 1.0 / (row_slope * view[HIT_CM, block, lane] + 1e-9)
                below_top = smaller(larger((obstacle[HEIGHT] - eye_cm) * rows_per_cm - feet, 0.0), 1.0)
                cover = below_top - smaller(larger(-eye_cm * rows_per_cm - feet, 0.0), 1.0)
                for colour in range(3):
                    strip = 3 * (block * WIDTH + lane) + colour
                    behind = load(strips, strip)
                    store(strips, strip, behind + cover * (obstacle[RED + colour] - behind))

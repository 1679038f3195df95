"""Draw upright obstacles over a panorama."""

from evotick_runtime.arrays import Singles
from evotick_runtime.compile.kernels import inlined
from evotick_runtime.compile.lanes import PIXEL_WIDTH, any_lane, load, maximum, minimum, store, where
from evotick_runtime.perception.retina import PIXEL_RAD, ROWS
from evotick_sims.sensors.raycast import COLOUR, HIT_CM, NOTHING_CM, TOP_CM


@inlined
def draw(view: Singles, eye_cm: float, planes: Singles) -> None:
    """Paint what `look` found. A row is covered in proportion, so edges move smoothly with distance."""
    blocks = view.shape[1] // PIXEL_WIDTH
    for block in range(blocks):
        hit_cm = load(view[HIT_CM], block)
        if any_lane(hit_cm < NOTHING_CM):
            rows_per_cm = 1.0 / (PIXEL_RAD * hit_cm + 1e-9)
            top, foot = (load(view[TOP_CM], block) - eye_cm) * rows_per_cm, -eye_cm * rows_per_cm
            top = where(hit_cm < NOTHING_CM, top, foot)
            for row in range(ROWS):
                # Heights are in rows above the horizon.
                cover = maximum(minimum(top, ROWS / 2 - row) - maximum(foot, ROWS / 2 - row - 1), 0.0)
                for colour in range(3):
                    place = (colour * ROWS + row) * blocks + block
                    behind = load(planes, place)
                    store(planes, place, behind + cover * (load(view[COLOUR + colour], block) - behind))

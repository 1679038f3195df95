"""Robot-steps a second with a lidar of 360 beams: among 12 boxes beside ir-sim, and in a map beside an empty room.

python benchmarks/lidar.py [MAP.yaml ...]    # pip install ir-sim

Ours is the whole of `evaluate` on one core, with noise on every beam and a network that reads 12 sectors to 3.5 m.
With no map, it draws an office floor of 40 x 30 m with ragged walls and furniture.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import yaml
from PIL import Image

import evotick
from evotick_evolution.runs.loading import load_experiment

SIDE_M, BOX_M, STEPS, TRIALS, ROUNDS = 10, 0.6, 1000, 192, 3
BOXES_M = [(x, y) for x in (1.5, 3.8, 6.2, 8.5) for y in (2, 5, 8)]


def our_rate(arena):
    controller = {"kind": "mlp", "inputs": [f"lidar_{n}" for n in range(12)]}
    settings = {"robot": "turtlebot3", "arena": arena, "controller": controller, "trial.contact_ends": False}
    experiment = load_experiment("avoid", settings | {"trial.duration_s": 0.2 * STEPS})
    champion, rates = evotick.Champion(experiment, experiment.kind.paper_initial(np.random.default_rng(2))), []
    for _ in range(1 + ROUNDS):
        began_s = time.process_time()
        rates.append(evotick.evaluate(champion, trials=TRIALS, workers=1).steps / (time.process_time() - began_s))
    return float(np.median(rates[1:])), len(experiment.arena.capsules())


def ir_sim_rate(folder):
    import irsim

    lidar = {"name": "lidar2d", "range_max": 3.5, "angle_range": 2 * np.pi, "number": 360}
    robot = {
        "kinematics": {"name": "diff"},
        "shape": {"name": "circle", "radius": 0.11},
        "state": [5, 3.5, 0],
        "sensors": [lidar],
    }
    boxes = [{"shape": {"name": "rectangle", "length": BOX_M, "width": BOX_M}, "state": [*at, 0]} for at in BOXES_M]
    world = {"world": {"height": SIDE_M, "width": SIDE_M, "step_time": 0.2}, "robot": [robot], "obstacle": boxes}
    (file := folder / "world.yaml").write_text(yaml.safe_dump(world))
    environment, rates = irsim.make(str(file), display=False, disable_all_plot=True, log_level="ERROR"), []
    for _ in range(1 + ROUNDS):
        began_s = time.process_time()
        for _ in range(STEPS):
            environment.step(np.array([[0.1], [0.3]]))
            environment.get_lidar_scan()
        rates.append(STEPS / (time.process_time() - began_s))
    return float(np.median(rates[1:]))


def office(folder):
    """Rooms of 4 x 5 m with doors, turned so that no wall follows the pixels, which are 5 cm."""
    stream, (rows, columns) = np.random.default_rng(0), np.indices((600, 800))
    is_wall = (rows % 100 < 3) & (columns % 80 > 20) | (columns % 80 < 3) & (rows % 100 < 80)
    for row, column, height, width in stream.integers([0, 0, 2, 2], [600, 800, 16, 16], (300, 4)):
        is_wall[row : row + height, column : column + width] = True
    is_wall |= np.roll(is_wall, 1, (0, 1)) & (stream.random(is_wall.shape) < 0.05)
    image = Image.fromarray(np.where(is_wall, 0, 254).astype(np.uint8)).rotate(11, expand=True, fillcolor=205)
    image.save(folder / "office.pgm")
    (file := folder / "office.yaml").write_text("image: office.pgm\nresolution: 0.05")
    return file


def main():
    room = {"width_cm": 100 * SIDE_M, "height_cm": 100 * SIDE_M}
    corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)]) * BOX_M / 2
    boxes = [{"points_cm": (100 * (corners + at)).tolist()} for at in BOXES_M]
    with tempfile.TemporaryDirectory() as folder:
        empty, among_boxes, peer = our_rate(room)[0], our_rate(room | {"walls": boxes})[0], ir_sim_rate(Path(folder))
        maps = {Path(file).stem: our_rate(file) for file in sys.argv[1:] or [office(Path(folder))]}
    costs = {name: {"walls": walls, "cost_vs_empty": empty / rate} for name, (rate, walls) in maps.items()}
    print(
        json.dumps(
            {"lidar_vs_ir_sim": among_boxes / peer, "boxes": among_boxes, "ir_sim": peer, "empty": empty} | costs
        )
    )


if __name__ == "__main__":
    main()

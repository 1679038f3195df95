"""What viewers and recordings are told of an experiment."""

from typing import Any

from evotick_evolution.kinds.base import Genome
from evotick_evolution.runs.experiment import Experiment
from evotick_runtime.perception.filters import drawing
from evotick_runtime.wheeled import IR_NAMES


def arena_scene(experiment: Experiment) -> dict[str, Any]:
    if experiment.arena is None:
        return {"title": experiment.task}
    robot = experiment.robot
    return {
        "title": experiment.task,
        "arena": experiment.arena.drawing(),
        "robot": {
            "radius_cm": robot.radius_cm,
            "ir_angles_deg": robot.ir_angles_deg,
            "ir_names": robot.ir_names or IR_NAMES,
            "ir_range_cm": robot.ir_range_cm,
        },
    }


def filter_scene(experiment: Experiment, filter_genes: Genome | None) -> dict[str, Any]:
    if filter_genes is None:
        return {}
    return {"filters": drawing(filter_genes), "mirror": experiment.table()["camera"]["mirror"]}

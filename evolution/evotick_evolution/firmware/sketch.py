"""Fill in the sketch's templates."""

import re
from functools import reduce
from pathlib import Path
from string import Template

from evotick_evolution.analysis.codegen.sources import source_of
from evotick_evolution.analysis.codegen.statements import program_of
from evotick_evolution.firmware.description import Infrared, Rover
from evotick_evolution.firmware.memory import check_fits
from evotick_evolution.runs.champion import Champion
from evotick_runtime.errors import InputError
from evotick_runtime.wheeled import IR_NAMES, WHEEL_NAMES, WHEEL_SPEED_NAMES, direction_of


def driven_sketch(rover: Rover, identity: str) -> str:
    """It obeys a computer, and answers a request for its identity with these fields."""
    return _body(rover) + _filled("driven", stream=rover.stream, baud=rover.baud, identity=identity)


def lone_sketch(rover: Rover, champion: Champion) -> str:
    """It runs a network by itself, at the champion's live rate."""
    rate_hz = champion.experiment.rate_hz
    if champion.experiment.controller.outputs != WHEEL_NAMES:
        raise InputError(f"a rover's champion must have the outputs {list(WHEEL_NAMES)}")
    program, senses = program_of(champion, 1 / rate_hz), [_sense(rover, champion, name) for name in champion.needs]
    check_fits(rover, program, len(senses))
    controller = re.sub(r"^#include.*\n", "", source_of(champion, ".c", rate_hz), flags=re.MULTILINE)
    controller += "#undef SENSES\n#undef COMMANDS\n#undef WEIGHTS\n#undef clip"
    ticks = {"tick_us": round(1e6 / rate_hz), "senses": ", ".join(senses), "controller": controller}
    return _body(rover) + _filled("alone", stream=rover.stream, baud=rover.baud, **ticks)


def _sense(rover: Rover, champion: Champion, name: str) -> str:
    """An expression for it in the sketch."""
    if name in WHEEL_SPEED_NAMES and rover.pulse_cm:
        return f"wheelSpeed({WHEEL_SPEED_NAMES.index(name)}) / (double)FULL_SCALE"
    places = enumerate(rover.angles_deg.items())
    feeding = [f"levels[{n}]" for n, (own, angle_deg) in places if name in (own, IR_NAMES[direction_of(angle_deg)])]
    if feeding:
        return f"{reduce('max({}, {})'.format, feeding)} / (double)FULL_SCALE"
    if name not in champion.experiment.known_sources:
        raise InputError(f"this champion needs {name}, and the rover has no such sensor; evolve one for its robot.toml")
    return "0.0"


def _body(rover: Rover) -> str:
    def listed(*values: object) -> str:
        return "{" + ", ".join("NO_PIN" if each is None else str(each) for each in values) + "}"

    sensors = (
        listed(each.pin, None, float(each.cm_volts))
        if isinstance(each, Infrared)
        else listed(each.trigger, each.echo, 0)
        for each in rover.sensor
    )
    return _filled(
        "body",
        motors=", ".join(
            listed(each.pwm, each.forward, each.backward, each.encoder) for each in (rover.left, rover.right)
        ),
        sensors=", ".join(sensors),
        max_pwm=rover.max_pwm,
        near_cm=float(rover.near_cm),
        far_cm=float(rover.far_cm),
        volts_a_step=f"{rover.analog_volts / (rover.analog_steps + 1):.7g}",
        pulses_a_second=f"{rover.top_speed_cm_s / rover.pulse_cm:.7g}" if rover.pulse_cm else 0,
    )


def _filled(name: str, **values: object) -> str:
    return Template(Path(__file__).with_name(f"{name}.ino.txt").read_text("utf-8")).substitute(values) + "\n"

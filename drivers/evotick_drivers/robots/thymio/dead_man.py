"""The program that the driver puts in the robot's memory, in Aseba's bytecode.

The event `DRIVE_EVENT` brings two speeds and a count. The robot's own `motor` event, which comes 100 times a second,
counts down, and stops the wheels at zero. The driver starts the wheels in no other way.
"""

from evotick_drivers.robots.thymio.protocol import Description
from evotick_runtime.errors import InputError
from evotick_runtime.safety import hold_s

DRIVE_EVENT, COUNT_S, MAX_COUNT = 0, 0.01, 2**15 - 1
STOP, PUSH, LOAD, STORE, SUBTRACT, JUMP_UNLESS_MORE = 0x0000, 0x1000, 0x3000, 0x4000, 0x8003, 0xA00C
FIRST_LOCAL_EVENT = 0xFFFE
"""The robot's own events count down from this."""
TARGETS = ("motor.left.target", "motor.right.target")
_HOLD_SHARE = 0.8
"""The count runs up to a tenth slow in the makers' simulator, and must still end within the hold time."""


def program_for(robot: Description) -> list[int]:
    arguments, counter = robot.variables["event.args"], robot.first_free
    targets = [robot.variables[name].start for name in TARGETS]
    copies = zip(arguments, (*targets, counter), strict=False)
    on_drive = [*(word for source, target in copies for word in (LOAD + source, STORE + target)), STOP]
    count_down = [LOAD + counter, PUSH + 1, SUBTRACT, STORE + counter, STOP]
    halt = [*(word for target in (*targets, counter) for word in (PUSH + 0, STORE + target)), STOP]
    # A jump counts from its own first word.
    on_motor = [LOAD + counter, PUSH + 1, JUMP_UNLESS_MORE, 2 + len(count_down), *count_down, *halt]
    table = [5, DRIVE_EVENT, 5, FIRST_LOCAL_EVENT - robot.events.index("motor"), 5 + len(on_drive)]
    return [*table, *on_drive, *on_motor]


def count_for(period_s: float) -> int:
    if (count := int(_HOLD_SHARE * hold_s(period_s) / COUNT_S)) > MAX_COUNT:
        raise InputError(f"at {1 / period_s:g} Hz the robot's dead-man timer cannot cover a tick; use 0.01 Hz or more")
    return count

"""Whether a network fits on a board. The figures are a little above what avr-gcc was seen to need."""

import re

from evotick_evolution.analysis.codegen.statements import Program
from evotick_evolution.firmware.boards import BOARDS
from evotick_evolution.firmware.description import Rover
from evotick_runtime.errors import InputError

_SKETCH_FLASH_BYTES, _SKETCH_RAM_BYTES = 8500, 600
"""Without a network. The second has room for the stack."""
_BYTES_AN_OPERATION, _BYTES_A_NUMBER = 18, 4
_OPERATION = re.compile(r" [-+*/]=? | = |\w\(")


def bytes_needed(program: Program, senses: int) -> tuple[int, int]:
    """Of flash and of RAM."""
    operations = sum(len(_OPERATION.findall(line)) for line in (*program.before, *program.repeated, *program.after))
    weights = len(program.birth_scales)
    numbers = 2 * weights + program.state_size + program.work_size + senses
    flash_bytes = _SKETCH_FLASH_BYTES + _BYTES_AN_OPERATION * operations + _BYTES_A_NUMBER * weights
    return flash_bytes, _SKETCH_RAM_BYTES + _BYTES_A_NUMBER * numbers


def check_fits(rover: Rover, program: Program, senses: int) -> None:
    flash_bytes, ram_bytes = bytes_needed(program, senses)
    enough = [name for name, each in BOARDS.items() if flash_bytes <= each.flash_bytes and ram_bytes <= each.ram_bytes]
    if (board := BOARDS.get(rover.board)) and rover.board not in enough:
        advice = f'use board = "{enough[-1]}"' if enough else "evolve a smaller network"
        raise InputError(
            f"the board is too small: this network needs about {flash_bytes:,} bytes of flash and {ram_bytes:,} of "
            f"RAM, and the {rover.board} has {board.flash_bytes:,} and {board.ram_bytes:,}; {advice}, "
            "or leave the champion out and drive the rover from a computer"
        )

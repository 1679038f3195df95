"""Avoid obstacles for three seconds. Give a robot's URL as the argument, or none for the emulator."""

import sys

import evotick


def avoid(senses):
    turn = senses["ir_front_left"] + senses["ir_front"] - senses["ir_front_right"]
    return {"left": 0.8 + 2 * turn, "right": 0.8 - 2 * turn}


print(evotick.run(avoid, robot=sys.argv[1] if sys.argv[1:] else None, seconds=3))

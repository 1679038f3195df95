from pathlib import Path

from evotick import Task

EXPLORE = Task([Path(__file__).with_suffix(".toml")], fitness=lambda run: run.squares_visited())

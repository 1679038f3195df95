"""Bring the experiments and checkpoints of earlier releases to today's layout."""

from typing import Any

from evotick_evolution.config import Table, merged


def migrated_experiment(table: Table) -> Table:
    """Version 1 had one nominal level 1 chip, whose nodes leaked to ground, and nothing varied."""
    if table.get("version") != 1:
        return table
    return merged({"chip": {"process": "level-1", "leak_v": [0, 0], "dies": [0]}, "vary": {}}, table) | {"version": 2}


def migrated_checkpoint(stored: dict[str, Any], version: int) -> dict[str, Any]:
    return _from_version_1(stored) if version == 1 else stored


def _from_version_1(old: dict[str, Any]) -> dict[str, Any]:
    """One table held what every search needs. Each now takes its own fields, and ignores the rest."""
    abandoned = old.get("abandoned", [])
    state = {
        "ranked": old["ranked"],
        "is_pretrained": old["origin"].startswith("warmed-up"),
        "hard_trials": old["hard_trials"],
        "distribution": old.get("tuning"),
        "restarts": [generation for generation, _ in abandoned],
        "abandoned": [genome for _, genome in abandoned],
        "is_solved": old["champion"] is not None,
    }
    if "rival" in old["experiment"]:
        halls = {"hall": [own for own, _ in old["hall"]], "rival_hall": [rival for _, rival in old["hall"]]}
        state = {"own": state, "rival": {"ranked": old["rivals"]}} | halls
    return old | {"state": state}

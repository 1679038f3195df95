"""Whether a stored run is the one that is asked for again."""

from msgspec import structs

from evotick_evolution.experiment import Experiment
from evotick_evolution.loading import load_experiment
from evotick_evolution.settings import flattened


def resumed(stored: Experiment, asked: Experiment) -> Experiment:
    """What was asked; but a search that began without tuning goes on so, with the settings that it had.

    The first release had no tuning, and the command that began one of its runs must still resume it.
    """
    if type(stored.search) is not type(asked.search) or stored.search.tactics().tuning >= asked.search.tactics().tuning:
        return asked
    usual = load_experiment(asked.task, {"search": "default"}).search
    given = {key: value for key, value in structs.asdict(asked.search).items() if value != getattr(usual, key)}
    is_kept = all(value == getattr(stored.search, key) for key, value in given.items())
    return structs.replace(asked, search=stored.search) if is_kept else asked


def difference(stored: Experiment, asked: Experiment) -> str | None:
    was, now = flattened(stored.table()), flattened(asked.table())
    differing = (key for key in sorted(was.keys() | now.keys()) if was.get(key) != now.get(key))
    return next((f"its {key} is {was.get(key)!r:.60}, not {now.get(key)!r:.60}" for key in differing), None)

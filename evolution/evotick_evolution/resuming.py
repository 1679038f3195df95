"""The settings with which a stored run goes on."""

from msgspec import structs

from evotick_evolution.experiment import Experiment
from evotick_evolution.loading import load_experiment

_FIRST_RELEASE_GENERATIONS = 1500


def resumed(stored: Experiment, asked: Experiment) -> Experiment:
    """What was asked; but a search that began without tuning goes on so, with the settings that it had.

    The first release had no tuning, and the command that began one of its runs must still resume it.
    """
    if type(stored.search) is not type(asked.search) or stored.search.tactics().tuning >= asked.search.tactics().tuning:
        return asked
    usual = load_experiment(asked.task, {"search": "default"})
    given = {key: value for key, value in structs.asdict(asked.search).items() if value != getattr(usual.search, key)}
    is_kept = all(value == getattr(stored.search, key) for key, value in given.items())
    generations = (
        min(asked.generations, _FIRST_RELEASE_GENERATIONS)
        if asked.generations == usual.generations
        else asked.generations
    )
    return structs.replace(asked, search=stored.search, generations=generations) if is_kept else asked

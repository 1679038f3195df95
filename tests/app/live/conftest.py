import numpy as np
import pytest

import evotick
from evotick_evolution.champion import Champion
from evotick_evolution.loading import load_experiment


def random_champion(kind):
    experiment = load_experiment("avoid", {"controller": kind})
    return Champion(experiment, experiment.controller.random(np.random.default_rng(1)))


@pytest.fixture(scope="session")
def chip_champion(tmp_path_factory):
    path = tmp_path_factory.mktemp("fpta") / "champion.json"
    random_champion("fpta").save(path)
    return path


@pytest.fixture(scope="session")
def network_champion():
    return random_champion("mlp")


@pytest.fixture(scope="session")
def devices():
    with evotick.emulate() as emulators:
        yield emulators

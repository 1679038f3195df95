import pytest

import evotick
from champions import random_champion


@pytest.fixture(scope="session")
def chip_champion(tmp_path_factory):
    path = tmp_path_factory.mktemp("fpta") / "champion.json"
    random_champion(controller="fpta").save(path)
    return path


@pytest.fixture(scope="session")
def network_champion():
    return random_champion(controller="mlp")


@pytest.fixture(scope="session")
def devices():
    with evotick.emulate(settings={"chip.dies": [0]}) as emulators:
        yield emulators

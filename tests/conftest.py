import asyncio
import inspect
import os
import shutil
import signal
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import evotick
from namespaces import own_network

settings.register_profile(
    "repeatable", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("repeatable")

# A shell's background job inherits an ignored Ctrl-C, and many tests press it.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def _check_async_tests(request):
    if inspect.iscoroutinefunction(request.function):
        request.getfixturevalue("_no_leaked_tasks")


@pytest.fixture
async def _no_leaked_tasks():
    yield
    if tasks := asyncio.all_tasks() - {asyncio.current_task()}:
        _, leaked = await asyncio.wait(tasks, timeout=0.1)  # One that was told to end gets a moment.
        assert not leaked, f"the test left tasks running: {leaked}"


def _lacking(what):
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(what)


@pytest.fixture
def network(outside_program):
    """A network namespace for this test alone."""
    outside_program("ip")
    with ExitStack() as stack:
        try:
            stack.enter_context(own_network())
        except PermissionError as error:
            _lacking(str(error))
        yield


@pytest.fixture
def peer_python():
    """Find the Python of an environment that `scripts/install_peers.sh` has made."""

    def find(name):
        if not (path := Path(__file__).parents[1] / ".peers" / name / "bin/python").exists():
            _lacking(f"the peer {name} is not installed")
        return path

    return find


@pytest.fixture
def outside_program():
    """Find a program on the PATH. Its absence skips the test for a user, and fails it in CI."""

    def find(name):
        path = shutil.which(name)
        if path is None:
            _lacking(f"{name} is not installed")
        return path

    return find


@pytest.fixture(scope="session")
def outside_data():
    """Public data sets that are not ours to ship. See "Tests" in docs/architecture.md."""
    if "EVOTICK_TEST_DATA" not in os.environ:
        pytest.skip("EVOTICK_TEST_DATA is not set")
    return Path(os.environ["EVOTICK_TEST_DATA"])


@pytest.fixture(scope="session")
def avoider(tmp_path_factory):
    """A real evolution, from random genomes."""
    return evotick.evolve("avoid", out=tmp_path_factory.mktemp("avoider"), workers=1, progress=False)


@pytest.fixture(scope="session")
def listener(tmp_path_factory):
    return evotick.evolve("voice", out=tmp_path_factory.mktemp("listener"), workers=1, progress=False)

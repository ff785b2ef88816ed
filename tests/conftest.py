from contextlib import ExitStack, closing

import pytest
from hypothesis import HealthCheck, settings

from eca.checkpoints.store import Store
from eca.core.home import Home
from tests.support.terminal import Terminal
from tests.support.world import World

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture
def world(tmp_path):
    with closing(World(tmp_path)) as world:
        yield world


@pytest.fixture
def prompt(world):
    """Opens the interactive prompt."""
    with ExitStack() as opened:
        yield lambda *arguments, **options: opened.enter_context(closing(Terminal(world, *arguments, **options)))


@pytest.fixture
def store(tmp_path):
    with closing(Store(Home(tmp_path / "home"))) as store:
        yield store

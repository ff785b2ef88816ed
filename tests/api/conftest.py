import pytest

from eca.api import Eca


@pytest.fixture
def eca(world, monkeypatch):
    for name, value in world.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(world.work)
    with Eca() as eca:
        yield eca

import os
from contextlib import ExitStack, closing

import pytest
from hypothesis import HealthCheck, settings

from eca.checkpoints.store import Store
from eca.config.harness import default_harness
from eca.config.options import ThreadOptions
from eca.core.home import Home
from eca.permissions.calls import Permissions
from eca.tools.context import ToolContext
from tests.support.postgres import PG_CTL, Postgres
from tests.support.terminal import Terminal
from tests.support.world import World, needs

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")
os.environ.pop("ECA_DATABASE_URL", None)  # the developer's own


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("databases") and "database_url" in metafunc.fixturenames:
        metafunc.parametrize("database_url", ["sqlite", "postgres"], indirect=True)


@pytest.fixture(scope="session")
def postgres():
    if not PG_CTL and not os.environ.get("CI"):
        pytest.skip("needs PostgreSQL")
    with closing(Postgres("fsync=off")) as server:
        yield server


@pytest.fixture
def database_url(request):
    return request.getfixturevalue("postgres").create() if getattr(request, "param", "") == "postgres" else ""


@pytest.fixture
def world(tmp_path, database_url):
    with closing(World(tmp_path, database_url)) as world:
        yield world


@pytest.fixture
def no_namespaces(world):
    """Makes the world a machine on which bubblewrap does not start."""
    world.write({"../bin/bwrap": "#!/bin/sh\nexit 1\n"})
    (world.root / "bin" / "bwrap").chmod(0o755)
    world.env["PATH"] = f"{world.root / 'bin'}{os.pathsep}{world.env['PATH']}"


@pytest.fixture(params=[pytest.param("namespaces", marks=needs("bwrap")), "no namespaces"])
def anywhere(request, world):
    """The world, once as it is and once without namespaces."""
    world.is_mounted = request.param == "namespaces"
    if not world.is_mounted:
        request.getfixturevalue("no_namespaces")
    return world


@pytest.fixture
def prompt(world):
    """Opens the interactive prompt."""
    with ExitStack() as opened:
        yield lambda *arguments, **options: opened.enter_context(closing(Terminal(world, *arguments, **options)))


@pytest.fixture
def store(tmp_path, database_url):
    with closing(Store(Home(tmp_path / "home", database_url))) as store:
        yield store


@pytest.fixture
def permissions(world, monkeypatch):
    """Builds the real judge of calls, in this process, for the workspace or a folder of it."""
    monkeypatch.setenv("HOME", world.env["HOME"])

    def build(folder=".", **options):
        workspace = world.work / folder
        context = ToolContext(workspace, default_harness().tools, home=Home(world.home), project=workspace)
        return Permissions(context, ThreadOptions(workspace=str(workspace), **options), world.home)

    return build

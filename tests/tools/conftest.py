import pytest

from eca.core.harness import default_harness
from eca.core.home import Home
from eca.core.options import Options
from eca.tools.context import Context
from eca.tools.permissions import Permissions


@pytest.fixture
def permissions(world, monkeypatch):
    """Builds the real judge of calls, in this process, for the workspace or a folder of it."""
    monkeypatch.setenv("HOME", world.env["HOME"])

    def build(folder=".", **options):
        workspace = world.work / folder
        context = Context(workspace, default_harness().tools, home=Home(world.home), project=workspace)
        return Permissions(context, Options(workspace=str(workspace), **options), world.home)

    return build

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

import eca.tools.search  # noqa: F401 - registers the tools
from eca.config.harness import default_harness
from eca.tools.context import ToolContext
from eca.tools.registry import TOOLS

LIMITS = default_harness().tools


@dataclass
class Project:
    root: Path

    def write(self, files):
        for name, content in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(content if isinstance(content, bytes) else content.encode())

    def call(self, tool, limits=None, /, **arguments):
        return TOOLS[tool](ToolContext(self.root, LIMITS.model_copy(update=limits)), arguments)

    def rows(self, tool, /, **arguments):
        return self.call(tool, **arguments).split("\n")


@pytest.fixture(scope="session")
def new_project(tmp_path_factory):
    def create():
        root = tmp_path_factory.mktemp("search") / "my [work]"  # the name must never be read as a glob
        root.mkdir()
        return Project(root)

    return create


@pytest.fixture
def project(new_project):
    return new_project()


@pytest.fixture(autouse=True)
def user_home(tmp_path, monkeypatch):
    """The developer's own git settings must not change what a search finds."""
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    return tmp_path


@pytest.fixture(scope="session")
def rg():
    if not shutil.which("rg"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("ripgrep is not installed")


@pytest.fixture(params=["with rg", "without rg"])
def either_engine(request, monkeypatch, tmp_path_factory):
    if request.param == "with rg":
        request.getfixturevalue("rg")
    else:
        only_git = tmp_path_factory.mktemp("bin")
        (only_git / "git").symlink_to(shutil.which("git"))
        monkeypatch.setenv("PATH", str(only_git))

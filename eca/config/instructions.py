"""AGENTS.md. It is read whether or not the project is trusted, since it can only ask."""

import os
from collections.abc import Iterator
from pathlib import Path

from eca.config.documents import named
from eca.core.home import Home


def instruction_files(home: Home, workspace: Path) -> Iterator[tuple[str, Path]]:
    """Each with how it is named to the model: the user's own, then the repository's from its root down."""
    if (own := named(home.path, "AGENTS.md")) and own.is_file():
        yield "The user's instructions for every project", own
    upward = [workspace, *workspace.parents]
    root = next((each for each in upward if os.path.lexists(each / ".git")), workspace)
    for folder in reversed(upward[: upward.index(root) + 1]):
        found = named(folder, "AGENTS.md") or named(folder, "CLAUDE.md")
        # A cloned repository could link this name to a file of the user's.
        if found and (real := found.resolve()).is_file() and real.is_relative_to(root):
            yield f"The project's instructions, from {os.path.relpath(found, workspace)}", real

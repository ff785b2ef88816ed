"""Finding AGENTS.md files. They are read even in an untrusted project, because they can only instruct the model."""

import os
from collections.abc import Iterator
from pathlib import Path

from eca.config.documents import find_entry
from eca.core.home import Home


def instruction_files(home: Home, workspace: Path) -> Iterator[tuple[str, Path]]:
    """Yield each instruction file with a heading for the model.

    The user's own file comes first, then the repository's files, from its root down to the workspace.
    """
    if (own := find_entry(home.path, "AGENTS.md")) and own.is_file():
        yield "The user's instructions for every project", own
    upward = [workspace, *workspace.parents]
    root = next((each for each in upward if os.path.lexists(each / ".git")), workspace)
    for folder in reversed(upward[: upward.index(root) + 1]):
        found = find_entry(folder, "AGENTS.md") or find_entry(folder, "CLAUDE.md")
        # A cloned repository could make this name a link to one of the user's private files.
        if found and (real := found.resolve()).is_file() and real.is_relative_to(root):
            yield f"The project's instructions, from {os.path.relpath(found, workspace)}", real

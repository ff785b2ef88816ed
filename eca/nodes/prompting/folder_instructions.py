"""Gives the model a subfolder's instructions when it first works there, and again after a summary."""

from contextlib import suppress

from eca.config.instructions import Instructions
from eca.core.errors import UsageError
from eca.core.events import Notice
from eca.core.files import file_names
from eca.core.records import Briefing, FolderInstructions, Result
from eca.core.state import State
from eca.core.text import valid_unicode
from eca.nodes.context import RunContext
from eca.permissions.calls import paths_in
from eca.tools.context import ToolError


def find_folder_instructions(result: Result, state: State, run: RunContext) -> FolderInstructions | None:
    paths, journal = [run.workspace / name for name in file_names(result.changes)[:100]], run.journal
    with suppress(ToolError, OSError):
        paths += map(run.tool_context(state).resolve, paths_in(journal.call(result.call).values) if result.ok else ())
    if not paths or journal.is_behind():
        return None
    given = [name for each in journal.latest(FolderInstructions, journal.compaction.cut) for name in each.files]
    given += next((each.instructions for each in journal.records if isinstance(each, Briefing)), [])
    try:
        found = list(Instructions(run.store.home, run.workspace, run.project, given).for_paths(paths))
    except (UsageError, OSError) as error:
        run.emit(Notice(type="warning", text=f"The model was not given a folder's instructions. {error}"))
        return None
    text = run.settings.redact(valid_unicode("\n\n".join(map(str, found))))
    return FolderInstructions(text=text, files=[valid_unicode(each.name) for each in found]) if found else None

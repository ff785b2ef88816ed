"""Shows tool calls. Checks, runs for a proof, stages' commands and child threads are shown as tool calls too."""

import secrets
from collections.abc import Sequence
from pathlib import Path

from acp import schema

from eca.core import events
from eca.core.text import fenced, one_line, uncoloured, valid_unicode
from eca.engine.views.recorded import FileTexts
from eca.frontends.acp.editor import Editor
from eca.frontends.acp.markdown import visible
from eca.permissions.calls import paths_in

_MAX_LIVE_CHARS = 8000  # each update replaces the output that is shown, so only its end is sent
_MAX_TITLE_CHARS = 200
_TOOLS_BY_KIND: dict[schema.ToolKind, tuple[str, ...]] = {
    "read": ("read", "read_output", "list_dir", "skill", "todo_list"),
    "search": ("grep", "glob", "smart_search", "find_symbol", "find_references", "recall"),
    "edit": ("write", "edit", "apply_patch", "agent_create", "agent_update"),
    "execute": ("bash", "execute_code"),
    "think": ("todo_add", "todo_update", "propose_plan", "remember"),
}
_KINDS = {tool: kind for kind, tools in _TOOLS_BY_KIND.items() for tool in tools}


def text_content(text: str) -> schema.ContentToolCallContent:
    return schema.ContentToolCallContent(content=schema.TextContentBlock(text=valid_unicode(text)))


def kind_of(tool: str) -> schema.ToolKind:
    return _KINDS.get(tool, "other")


class Calls:
    def __init__(self, editor: Editor, workspace: Path) -> None:
        self._editor, self._workspace = editor, workspace
        self._known: set[str] = set()
        self._open: list[str] = []  # output belongs to the last of these
        self._output = ""

    def is_open(self, call: str) -> bool:
        return call in self._open

    def start_call(self, event: events.CallStarted) -> None:
        offset = event.arguments.get("offset")
        line = offset if isinstance(offset, int) and offset > 0 else None
        locations = [self._location(path, line) for path in dict.fromkeys(paths_in(event.arguments))]
        subject = "" if event.tool == "submit_result" else event.subject  # its summary is shown as the answer
        self.start(f"{event.tool} {subject}", kind_of(event.tool), event.id, locations, event.arguments)

    def start(
        self,
        title: str,
        kind: schema.ToolKind,
        call: str = "",
        locations: Sequence[schema.ToolCallLocation] = (),
        arguments: object = None,
    ) -> str:
        """Show a call as running, and return its id. A call that was stopped earlier goes on in its old place."""
        call, self._output = call or secrets.token_hex(6), ""
        if call not in self._known:
            self._editor.send(
                schema.ToolCallStart(
                    tool_call_id=call,
                    title=visible(one_line(title, _MAX_TITLE_CHARS)),
                    kind=kind,
                    status="in_progress",
                    locations=list(locations),
                    raw_input=arguments,
                )
            )
        elif call not in self._open:
            self.set_status(call, "in_progress")
        self._known.add(call)
        self._open = [*(each for each in self._open if each != call), call]
        return call

    def set_status(self, call: str, status: schema.ToolCallStatus) -> None:
        self._editor.send(schema.ToolCallProgress(tool_call_id=call, status=status))

    def add_output(self, text: str) -> None:
        if self._open:
            self._output = (self._output + text)[-_MAX_LIVE_CHARS:]
            content = text_content(fenced(uncoloured(self._output)))
            self._editor.send(schema.ToolCallProgress(tool_call_id=self._open[-1], content=[content]))

    def end(self, call: str, *, ok: bool, text: str = "", files: Sequence[FileTexts] = ()) -> None:
        """With no text and no files, the call keeps the content that it shows."""
        if call not in self._open:
            return
        self._open.remove(call)
        update = schema.ToolCallProgress(tool_call_id=call, status="completed" if ok else "failed")
        if text or files:
            diffs = (
                schema.FileEditToolCallContent(path=self._location(path).path, old_text=before, new_text=after or "")
                for path, before, after in files
            )
            update.content = [*diffs, *([text_content(fenced(uncoloured(text)))] if text else [])]
        if files:
            update.locations = [self._location(each.path, _first_changed_line(each)) for each in files]
        self._editor.send(update)

    def end_all(self) -> None:
        """Mark the calls that have no result, so that the editor does not show them as running."""
        for call in list(self._open):
            self.end(call, ok=False)

    def _location(self, path: str, line: int | None = None) -> schema.ToolCallLocation:
        return schema.ToolCallLocation(path=valid_unicode(str(self._workspace / path)), line=line)


def _first_changed_line(file: FileTexts) -> int:
    old, new = ((text or "").split("\n") for text in (file.before, file.after))
    pairs = enumerate(zip(old, new, strict=False), 1)
    return next((number for number, (before, after) in pairs if before != after), min(len(old), len(new)))

"""Tools that read and change files."""

import os
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from difflib import SequenceMatcher, get_close_matches
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field

from eca.core.files import digest
from eca.core.images import BadImage, fit_image, is_image
from eca.core.text import count, join_names
from eca.tools import editing
from eca.tools.context import ToolContext, ToolError
from eca.tools.pages import Limit, Offset, lines_of, page
from eca.tools.proposals import Observation, Rewrite, Rewrites
from eca.tools.registry import Effect, tool
from eca.tools.syntax import syntax_warning

MAX_FILE_BYTES = 20 * 2**20
_MAX_COMPARED_LINES = 4000
_CONVERT_ADVICE = "If it is text, use a command that names its encoding, such as `iconv -f UTF-16 -t UTF-8`."
_NOT_UTF8 = (
    "[This file is not UTF-8. \ufffd stands for bytes that cannot be shown, and text beside it may be wrong: see it "
    "with `iconv -f ENCODING -t UTF-8`. Only its ASCII text can be edited.]\n"
)


@tool(Effect.READ)
def read(context: ToolContext, path: str, offset: Offset = 1, limit: Limit = None) -> Observation:
    """Read a text file, or see an image. Each line comes after its number and a tab, which are not part of the file.
    A page holds up to $read_chars characters; of a long file, ask for just the part that you need."""
    real = context.resolve(path)
    data = _read_existing(context, real)
    seen = {context.name(real): digest(data)}
    if is_image(data):
        try:
            image = fit_image(context.name(real), data)
        except BadImage as error:
            raise ToolError(f"{context.name(real)} cannot be shown: {error}.") from None
        return Observation(f"An image, shown at {image.width} by {image.height} pixels.", seen, image)
    if _is_binary(data):
        return Observation(f"{_describe_binary(context.name(real), data)}, so it is not shown. {_CONVERT_ADVICE}", seen)
    note = "" if editing.is_utf8(data) else _NOT_UTF8
    text = page(data.decode("utf-8-sig", "replace"), offset, limit, context.limits.read_chars - len(note))
    return Observation(note + text, seen)


@tool(Effect.EDIT)
def write(context: ToolContext, path: str, content: str) -> Rewrites:
    """Create a file, with its folders, or replace all of one. To change part of a file, use `edit`."""
    real = context.resolve(path)
    name, before = context.name(real), _read_for_change(context, real, may_create=True)
    after = editing.overwrite(before or b"", content)
    verb = "Created" if before is None else "Replaced all of"
    return _with_syntax_warnings(
        [Rewrite(name, before, after)], f"{verb} {name} ({count(len(lines_of(content)), 'line')})."
    )


@tool(Effect.EDIT)
def edit(
    context: ToolContext,
    path: str,
    old_string: Annotated[str, "Exact text, with its indentation; must occur once unless replace_all"],
    new_string: str,
    replace_all: bool = False,
) -> Rewrites:
    """Replace text in a file."""
    real = context.resolve(path)
    name, before = context.name(real), _read_for_change(context, real)
    after, lines = editing.replace(before or b"", old_string, new_string, everywhere=replace_all)
    rewrite, places = Rewrite(name, before, after), f" at {len(lines)} places" if lines[1:] else ""
    return _with_syntax_warnings([rewrite], f"Edited {name}{places}: {_changed_lines(rewrite)}.")


class Edit(BaseModel, extra="forbid"):
    path: str
    old_string: str
    new_string: str


@tool(Effect.EDIT)
def apply_patch(context: ToolContext, edits: Annotated[list[Edit], Field(min_length=1)]) -> Rewrites:
    """Make several edits in order, each as `edit` does, in one or more files: all of them or none. An empty old_string
    creates a file."""
    files: dict[str, Rewrite] = {}
    for number, each in enumerate(edits, 1):
        real = context.resolve(each.path)
        name = context.name(real)
        try:
            if name in files:
                before, now = files[name].before, files[name].after
            else:
                before = _read_for_change(context, real, may_create=not each.old_string)
                now = before or b""
            after = (
                editing.replace(now, each.old_string, each.new_string)[0]
                if now or each.old_string
                else each.new_string.encode()
            )
        except ToolError as error:
            raise ToolError(f"No file was changed. Edit {number} of {len(edits)}, in {name}: {error}") from None
        files[name] = Rewrite(name, before, after)
    if clash := next((name for name in files if any(str(parent) in files for parent in Path(name).parents)), None):
        raise ToolError(f"No file was changed: {clash} would be inside another file of this patch.")
    where = join_names([f"{name} ({_changed_lines(rewrite)})" for name, rewrite in files.items()], 20)
    return _with_syntax_warnings(list(files.values()), f"Made {count(len(edits), 'edit')} in {where}.")


def _changed_lines(rewrite: Rewrite) -> str:
    """Say which lines of the new content differ from the old, as in "now lines 4-6, 20"."""
    old, new = (rewrite.before or b"").split(b"\n"), rewrite.after.split(b"\n")
    start = len(os.path.commonprefix([old, new]))  # noqa: RUF071 - these are lines, not paths
    end = len(os.path.commonprefix([old[start:][::-1], new[start:][::-1]]))  # noqa: RUF071
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    is_small = len(old) + len(new) < _MAX_COMPARED_LINES
    blocks = SequenceMatcher(None, old, new).get_opcodes() if is_small else [("replace", 0, 0, 0, len(new))]
    spans = [(start + first + 1, start + last) for kind, _, _, first, last in blocks if kind != "equal"]
    numbers = join_names([f"{first}-{last}" if last > first else str(first) for first, last in spans])
    return f"now line{'' if numbers.isdigit() else 's'} {numbers}" if spans else "unchanged"


def _with_syntax_warnings(files: list[Rewrite], text: str) -> Rewrites:
    return Rewrites(files, "\n".join(filter(None, [text, *map(syntax_warning, files)])))


def _is_binary(data: bytes) -> bool:
    return b"\0" in data[:8192] or data.startswith((BOM_UTF16_LE, BOM_UTF16_BE))


def _describe_binary(name: str, data: bytes) -> str:
    return f"{name} is a UTF-16 or binary file of {count(len(data), 'byte')}"


def _read_existing(context: ToolContext, path: Path) -> bytes:
    name = context.name(path)
    if path.is_dir():
        raise ToolError(f"{name} is a folder. Use `list_dir` to see what it holds.")
    if not path.exists():
        siblings = [each.name for each in path.parent.iterdir()] if path.parent.is_dir() else []
        close = [context.name(path.with_name(each)) for each in get_close_matches(path.name, siblings, n=3)]
        remedy = (
            f"Did you mean {' or '.join(close)}?" if close else "Use `glob` to find a file, or `write` to make one."
        )
        raise ToolError(f"{name} does not exist. {remedy}")
    if not path.is_file():
        raise ToolError(f"{name} is not a regular file.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ToolError(f"{name} is over {MAX_FILE_BYTES // 2**20} MB. Use `grep`, or a command such as `head`.")
    return path.read_bytes()


def _read_for_change(context: ToolContext, path: Path, *, may_create: bool = False) -> bytes | None:
    """Return the file's bytes, or None if it is to be created. Raises if the file cannot safely be changed."""
    if may_create and not os.path.lexists(path):
        if blocker := next((each for each in path.parents if each.exists() and not each.is_dir()), None):
            raise ToolError(f"{context.name(blocker)} is a file, so nothing can be created inside it.")
        return None
    name, data = context.name(path), _read_existing(context, path)
    if context.seen(name) not in (None, digest(data)):
        raise ToolError(f"{name} has changed since you last read it. Call `read` on it again, then redo the change.")
    if _is_binary(data):
        raise ToolError(f"{_describe_binary(name, data)}, so changing it as UTF-8 would corrupt it. {_CONVERT_ADVICE}")
    if not os.access(path, os.W_OK):
        raise ToolError(f"{name} is read-only. Ask the user before you change its permissions.")
    return data

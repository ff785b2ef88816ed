"""Changes as a patch in git's format."""

import base64
import difflib
import hashlib
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence

from eca.checkpoints.blobs import Blobs
from eca.core.files import Change, Version
from eca.core.text import head_and_tail

_NO_NEWLINE = b"\n\\ No newline at end of file\n"
_MAX_EXCERPT_FILES = 20
_MAX_EXCERPT_CHARS = 20_000


def patch(changes: Iterable[Change], blobs: Blobs) -> bytes:
    """A patch of the changes to files and links whose content was stored. Folders are implied, as they are in git."""
    removals: list[bytes] = []
    rest: list[bytes] = []
    for path, before, after in changes:
        if any(version and version.kind == "skipped" for version in (before, after)):
            continue
        before, after = (version if version and version.kind != "folder" else None for version in (before, after))
        if before and (not after or before.kind != after.kind):
            removals += _one_file(path, before, None, blobs)
            before = None
        if after:
            rest += _one_file(path, before, after, blobs)
    return b"".join(removals + rest)


def patch_excerpt(changes: Sequence[Change], blobs: Blobs) -> str:
    """As much of the patch as a front end shows with a call's result."""
    return head_and_tail(patch(changes[:_MAX_EXCERPT_FILES], blobs).decode(errors="replace"), _MAX_EXCERPT_CHARS)


def _one_file(path: str, before: Version | None, after: Version | None, blobs: Blobs) -> Iterator[bytes]:
    old, new = (blobs.get(version.content) if version else b"" for version in (before, after))
    old_mode, new_mode = _mode(before), _mode(after)
    if (old, old_mode) == (new, new_mode):
        return
    a, b = _quoted(f"a/{path}"), _quoted(f"b/{path}")
    header = [f"diff --git {a} {b}"]
    if not before:
        header += [f"new file mode {new_mode}"]
    elif not after:
        header += [f"deleted file mode {old_mode}"]
    elif old_mode != new_mode:
        header += [f"old mode {old_mode}", f"new mode {new_mode}"]
    body: Iterable[bytes] = ()
    if old != new and (b"\0" in old or b"\0" in new):
        header += [f"index {_git_id(before, old)}..{_git_id(after, new)}", "GIT binary patch"]
        body = _binary(new)
    elif old != new:
        end = "\t" if " " in path else ""  # marks where the name stops
        header += [f"--- {a + end if before else '/dev/null'}", f"+++ {b + end if after else '/dev/null'}"]
        body = _hunks(old, new)
    yield "".join(f"{line}\n" for line in header).encode()
    yield from body


def _hunks(old: bytes, new: bytes) -> Iterator[bytes]:
    old_lines, new_lines = (re.findall(rb"[^\n]*\n|[^\n]+", data) for data in (old, new))
    _from, _to, *lines = difflib.diff_bytes(difflib.unified_diff, old_lines, new_lines)
    return (line if line.endswith(b"\n") else line + _NO_NEWLINE for line in lines)


def _binary(data: bytes) -> Iterator[bytes]:
    """Encode data as git's binary literal: deflated, in base-85 lines that each start with a letter for its length."""
    lengths = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
    packed = zlib.compress(data)
    yield b"literal %d\n" % len(data)
    for start in range(0, len(packed), len(lengths)):
        piece = packed[start : start + len(lengths)]
        yield b"%c%s\n" % (lengths[len(piece) - 1], base64.b85encode(piece, pad=True))
    yield b"\n"


def _git_id(version: Version | None, data: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%s" % (len(data), data), usedforsecurity=False).hexdigest() if version else "0" * 40


def _mode(version: Version | None) -> str:
    if version is None:
        return ""
    return "120000" if version.kind == "link" else "100755" if version.mode & 0o100 else "100644"


def _quoted(name: str) -> str:
    escaped = re.sub(r'[\x00-\x1f"\\\x7f]', lambda match: f"\\{ord(match[0]):03o}", name)
    return name if escaped == name else f'"{escaped}"'

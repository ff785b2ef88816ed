"""Edits text while preserving every byte outside the edit.

A model sees and writes plain UTF-8 with LF. The file may have a BOM, CRLF or mixed line endings, and bytes that are not
UTF-8, which are carried through as surrogates. The encoding of a file with such bytes is unknown, so only ASCII is safe
to add to it.
"""

import re
from difflib import SequenceMatcher
from itertools import islice

from eca.core.text import join_names, spellings, valid_unicode
from eca.tools.context import ToolError
from eca.tools.pages import lines_of

_BOM = "\ufeff"
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_MAX_HINT_LINES = 30
# In Shift-JIS, GBK and Big5, the second byte of a character can be one that ASCII uses too.
_MAYBE_ONE_CHARACTER = re.compile("[\udc81-\udcfe][@-~]")


def is_utf8(data: bytes) -> bool:
    text = _decode(data)
    return text == valid_unicode(text)


def overwrite(data: bytes, content: str) -> bytes:
    """Return `content` as the file's new bytes, keeping the BOM and line endings of its old bytes, `data`."""
    if not data:
        return content.encode()
    text = _decode(data)
    bom = _BOM if text.startswith(_BOM) or content.startswith(_BOM) else ""
    restyled = _match_style(text.removeprefix(_BOM), content.removeprefix(_BOM), _usual_ending(text))
    return _encode_change(text, bom + restyled)


def replace(data: bytes, old: str, new: str, *, everywhere: bool = False) -> tuple[bytes, list[int]]:
    """Replace `old` with `new`. Returns the edited bytes, and the line on which each replaced text began."""
    if not old:
        raise ToolError("old_string is empty. Quote the text to replace, or use `write` for a whole file.")
    if old == new:
        raise ToolError("old_string and new_string are the same, so nothing would change.")
    text = _decode(data)
    pattern = next((each for each in map(_pattern, spellings(old)) if each.search(text)), None)
    if not pattern:
        raise ToolError(f"old_string was not found. {_not_found_hint(text, old)}")
    starts = [match.start() for match in pattern.finditer(text)]
    if not everywhere and len(starts) == 1 and (overlapping := pattern.search(text, starts[0] + 1)):
        starts.append(overlapping.start())
    lines = _line_numbers(text, starts)
    if len(starts) > 1 and not everywhere:
        raise ToolError(
            f"old_string occurs {len(starts)} times, at lines {join_names([str(line) for line in lines])}. "
            "Quote more of the text around the one you mean, or use `edit` with replace_all."
        )
    for start, line in zip(starts, lines, strict=True):
        if start and _MAYBE_ONE_CHARACTER.match(text, start - 1):
            raise ToolError(
                f"At line {line}, old_string begins right after a byte that is not UTF-8, and so perhaps inside a "
                "character. Begin it later, or make the change with a script that names the file's encoding."
            )
    usual = _usual_ending(text)
    if "\r\n" in old and "\r\n" not in new:
        edited = pattern.sub(lambda _: new, text)  # the edit is meant to change the line endings
    else:
        edited = pattern.sub(lambda match: _match_style(match[0], new, _ending_at(text, match.start(), usual)), text)
    return _encode_change(text, edited), lines


def _pattern(old: str) -> re.Pattern[str]:
    """A pattern that matches the text with either line ending."""
    return re.compile(r"(?:\r\n|(?<!\r)\n)".join(map(re.escape, re.split(r"\r?\n", old))))


def _encode_change(before: str, after: str) -> bytes:
    """Encode the changed text, unless that would bring UTF-8 into a file of another encoding."""
    if before != valid_unicode(before) and (added := [c for c in sorted(set(after) - set(before)) if not c.isascii()]):
        raise ToolError(
            f"The file is not UTF-8, so writing {join_names(added, 5)} as UTF-8 would corrupt it. "
            "Change only ASCII text "
            "with `edit`, or make the change with a script that names the file's encoding."
        )
    return _encode(after)


def _match_style(old: str, new: str, ending: str) -> str:
    """Return `new` in the style of `old`: lines that both share keep their bytes, and other lines get `ending`."""
    if "\r\n" not in old and old == valid_unicode(old):
        return new if ending == "\n" else re.sub(r"\r?\n", ending, new)
    old_lines, new_lines = _LINE.findall(old), _LINE.findall(new.replace("\r\n", "\n"))
    as_shown = [_encode(line).decode(errors="replace").replace("\r\n", "\n") for line in old_lines]
    lines = [line.replace("\n", ending) for line in new_lines]
    for old_start, new_start, size in SequenceMatcher(None, as_shown, new_lines).get_matching_blocks():
        lines[new_start : new_start + size] = old_lines[old_start : old_start + size]
    return "".join(lines)


def _usual_ending(text: str) -> str:
    return "\r\n" if text.count("\r\n") * 2 > text.count("\n") else "\n"


def _ending_at(text: str, position: int, usual: str) -> str:
    end = text.find("\n", position)
    return usual if end < 0 else "\r\n" if text[end - 1 : end] == "\r" else "\n"


def _line_numbers(text: str, positions: list[int]) -> list[int]:
    numbers, line = [], 1
    for previous, position in zip([0, *positions], positions, strict=False):
        line += text.count("\n", previous, position)
        numbers.append(line)
    return numbers


def _not_found_hint(text: str, old: str) -> str:
    """Show the model the passage most similar to `old`, located by comparing each line with the longest in `old`."""
    lines, wanted = lines_of(valid_unicode(text.removeprefix(_BOM))), lines_of(old)
    anchor = max(range(len(wanted)), key=lambda index: len(wanted[index].strip()))
    matcher = SequenceMatcher(b=wanted[anchor].strip()[:200], autojunk=False)
    stripped = {line.strip() for line in wanted}

    def similarity(index: int) -> float:
        line = lines[index].strip()
        matcher.set_seq1(line[:200])
        if matcher.b and matcher.b in line:  # type: ignore[attr-defined]
            ratio = 1.0
        elif matcher.real_quick_ratio() < 0.5 or matcher.quick_ratio() < 0.5 or (ratio := matcher.ratio()) < 0.5:
            return 0
        start = max(0, index - anchor)
        return ratio + sum(each.strip() in stripped for each in lines[start : start + len(wanted)]) / len(wanted)

    best = max(range(len(lines)), key=similarity, default=None)
    if best is None or not similarity(best):
        return "Nothing in the file is like it: `read` the file again."
    start = max(0, best - anchor)
    passage = lines[start : start + len(wanted)]
    shown = "\n".join(f"{n}\t{line[:400]}" for n, line in islice(enumerate(passage, start + 1), _MAX_HINT_LINES))
    return f"{_difference(passage, wanted)}The nearest text is:\n{shown}"


def _difference(passage: list[str], wanted: list[str]) -> str:
    """Describe a difference that is hard to see, such as tabs for spaces. Returns "" if there is none."""
    found, asked = "\n".join(passage), "\n".join(wanted)
    if "\ufffd" in asked:
        return "\ufffd stands for a byte that is not UTF-8 and cannot be matched: quote the text beside it. "
    if "\r" in found and "\r" not in asked:
        return "The file ends its lines with a bare CR: write \\r for each line break. "
    if found.split() != asked.split():
        return ""
    if ("\t" in found) != ("\t" in asked):
        return (
            "The file has tabs where you have spaces. "
            if "\t" in found
            else "You have tabs where the file has spaces. "
        )
    return "Only the whitespace differs. "


def _decode(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def _encode(text: str) -> bytes:
    return text.encode(errors="surrogateescape")

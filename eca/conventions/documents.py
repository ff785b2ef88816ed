"""Reading files that people type: Markdown with YAML front matter, under names in any letter case."""

import json
import re
from pathlib import Path
from typing import Any

import yaml

from eca.core.errors import UsageError

MAX_BYTES = 500_000
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$(.*)", re.DOTALL | re.MULTILINE)
_FIELD = re.compile(r"^(\w[\w -]*):[ \t]+(\S.*?)[ \t]*$(?!\n[ \t]+\S)", re.MULTILINE)
_PROSE = re.compile(r"""(?!["'\[{|>]).*(: |:$)|[@`*%!&]|#[0-9a-fA-F]{6}$""")


def named(folder: Path, name: str) -> Path | None:
    """The entry of that name or, failing that, of that name in another letter case."""
    return next((each for each in (folder / name, *entries(folder)) if _is(each, name)), None)


def entries(folder: Path) -> list[Path]:
    return sorted(folder.iterdir()) if folder.is_dir() else []


def read_text(path: Path) -> str:
    try:
        if not path.is_file() or path.stat().st_size > MAX_BYTES:
            raise UsageError(f"{path} is not a file of at most {MAX_BYTES:,} bytes. Name another, or shorten it.")
        return path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise UsageError(f"Cannot read {path} as UTF-8 text: {error}. Save it as UTF-8.") from None


def read_document(path: Path) -> tuple[dict[str, Any], str]:
    """The fields that have a value, under plain names, and the text after them. Every scalar stays a string."""
    text = read_text(path)
    if not (parts := _FRONT_MATTER.match(text)):
        if re.match(r"\s*---", text):
            raise UsageError(f"The front matter of {path} does not end. Put a line `---` after it.")
        return {}, text.strip()
    try:
        fields = yaml.load(_FIELD.sub(_quoted, parts[1]), Loader=yaml.BaseLoader) or {}
    except yaml.YAMLError as error:
        raise UsageError(f"The front matter of {path} is not valid YAML: {error}") from None
    if not isinstance(fields, dict):
        raise UsageError(f"The front matter of {path} must be lines such as `name: reviewer`.")
    return {re.sub(r"[ -]+", "_", key.lower()): value for key, value in fields.items() if value != ""}, parts[2].strip()


def _quoted(field: re.Match[str]) -> str:
    """People, and other agents' files, write `description: Use when: ...` and `colour: #ff8800`. YAML takes neither."""
    return f"{field[1]}: {json.dumps(field[2], ensure_ascii=False)}" if _PROSE.match(field[2]) else field[0]


def _is(path: Path, name: str) -> bool:
    return path.name.lower() == name.lower() and path.exists()

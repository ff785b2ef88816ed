"""Claude Code's settings files in a project, which eca reads in place, and the format of `hooks.json`."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from eca.config.settings_files import read_settings_text
from eca.core.errors import UsageError
from eca.core.git import folders_from_root

CLAUDE_SETTINGS = (".claude/settings.json", ".claude/settings.local.json")
Effect = Literal["allow", "ask", "deny"]
EFFECTS: tuple[Effect, ...] = ("allow", "ask", "deny")

_STRING_OR_EXTRA = re.compile(
    r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/|,(?=(?:\s|//[^\n]*|/\*.*?\*/)*+[\]}])', re.DOTALL
)


def settings_folders(folder: Path) -> list[Path]:
    """The folders whose settings apply: this one, and those above it in its repository, except the home folder."""
    return [each for each in folders_from_root(folder) if each == folder or each != Path.home()]


def read_json(path: Path) -> dict[str, Any]:
    """A settings file's content, or nothing if there is no such file. Comments and trailing commas are allowed."""
    if not path.is_file():
        return {}
    text = _STRING_OR_EXTRA.sub(lambda found: found[1] or "\n" * found[0].count("\n"), read_settings_text(path))
    try:
        values = json.loads(text if text.strip() else "{}", object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"Correct the JSON in {path}: {error}.") from None
    if not isinstance(values, dict):
        raise UsageError(f"Correct {path}: it must be a JSON object, in braces.")
    return values


def permission_rules(path: Path, effect: Effect) -> list[str]:
    """A file that cannot be read is an error, since going on without it would drop its restrictions."""
    permissions = read_json(path).get("permissions") or {}
    rules = permissions.get(effect) or [] if isinstance(permissions, dict) else None
    if not (isinstance(rules, list) and all(isinstance(each, str) for each in rules)):
        raise UsageError(f'Correct {path}: `permissions.{effect}` must be a list of rules, such as ["Bash(ls *)"].')
    return [each.replace("\xa0", " ").strip() for each in rules if each.strip()]  # as copied from a web page


def trusted_content(path: Path) -> bytes:
    """The part of a settings file that needs trust. The rest may change freely."""
    with suppress(UsageError):
        values = read_json(path)
        parts = [values.get("hooks"), permission_rules(path, "allow")]
        parts += ["disableAllHooks"] if values.get("disableAllHooks") else []
        return json.dumps(parts, sort_keys=True).encode() if any(parts) else b""
    return path.read_bytes()


def unsupported_keys(path: Path) -> Iterator[str]:
    values = read_json(path)
    yield from (key for key in values if key not in ("$schema", "hooks", "permissions", "disableAllHooks"))
    yield from (f"permissions.{key}" for key in values.get("permissions") or () if key not in EFFECTS)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    keys = [key for key, _ in pairs]
    if repeated := next((key for key in keys if keys.count(key) > 1), None):
        raise ValueError(f'"{repeated}" is given twice')
    return dict(pairs)

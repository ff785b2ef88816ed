"""Which of a project's files the user has trusted with `eca trust`.

A file that can run a command or choose an endpoint is trusted only while its content stays the same. Agents, skills and
harnesses can do neither, so they are used for as long as the project is trusted.
"""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from eca.config.claude_settings import CLAUDE_SETTINGS, trusted_content
from eca.config.settings_files import read_dotenv, read_toml
from eca.core.errors import EcaError, UsageError
from eca.core.files import digest
from eca.core.git import Program, repository_programs
from eca.core.home import Home

CONFIG, DOTENV, SERVERS, WORKFLOWS = ".eca/config.toml", ".env", ".mcp.json", ".eca/workflows"
HOOK_FILES = (".eca/hooks.json", *CLAUDE_SETTINGS)
HOOK_FOLDERS = (".eca/hooks", ".claude/hooks")  # the scripts of hooks
COMMAND_FOLDERS = (".eca/commands", ".claude/commands")
_FOLDERS = (WORKFLOWS, *HOOK_FOLDERS, *COMMAND_FOLDERS)
TRUSTED_BY_CONTENT = (CONFIG, DOTENV, SERVERS, *HOOK_FILES, *_FOLDERS)
_CLAUDE_FOLDERS = (".claude/agents", ".claude/skills", ".claude/rules")
_TRUSTED_WITH_THE_PROJECT = (".eca/agents", ".eca/harnesses", ".eca/skills", ".agents/skills", *_CLAUDE_FOLDERS)
_LEFTOVERS = (".pyc", ".log", ".jsonl", "~")  # what programs and editors leave next to a file
_HOOK_STATE = (".txt", ".json", ".csv", ".db", ".sqlite", ".lock", ".pid", ".state", ".cache", ".tmp")
_STRICTEST: dict[str, Any] = {"guard": "allowlist", "sandbox": True}


class Trust:
    def __init__(self, home: Home, project: Path) -> None:
        self._home, self._folder = home, project
        self._record = home.project(project)
        # Release 0.1.0 trusted the folder whatever it contained, and stored no digests.
        if self._record.trusted and self._record.digests is None:
            with suppress(OSError, EcaError):  # the state folder is read-only, or another process is saving too
                self.grant((CONFIG, DOTENV, SERVERS))

    @property
    def is_trusted(self) -> bool:
        return self._record.trusted

    @property
    def git_programs(self) -> list[Program]:
        """The programs in the repository's git configuration that the user has trusted."""
        return self._record.git_programs if self.is_trusted else []

    def grant(self, names: Iterable[str] = TRUSTED_BY_CONTENT) -> None:
        """Trust the project, with the current content of these files."""
        record, config = self._record, self._config()
        record.trusted = True
        record.digests = {name: self._digest(name) for name in names}
        record.restrictions = {key: value for key, value in _STRICTEST.items() if config.get(key) == value}
        if rules := _deny_rules(config):
            record.restrictions["deny"] = [*rules]
        record.git_programs = repository_programs(self._folder)
        self._home.save(record)

    def revoke(self) -> None:
        record = self._record
        record.trusted, record.digests, record.restrictions, record.git_programs = False, None, {}, []
        self._home.save(record)

    def covers(self, name: str) -> bool:
        """Whether a file in `TRUSTED_BY_CONTENT` exists, and is unchanged since the user trusted it."""
        return self.once_covered(name) and not self.has_changed(name)

    def once_covered(self, name: str) -> bool:
        """Whether the user has trusted some version of the file, which may have changed since."""
        return self.is_trusted and bool(self._trusted_digest(name))

    def covers_scripts(self, folder: Path) -> bool:
        """Whether the scripts of hooks are as trusted in this folder, which is the project or a copy of it."""
        return all(self._digest(name, folder) in ("", self._trusted_digest(name)) for name in HOOK_FOLDERS)

    def folders(self, *names: str) -> list[Path]:
        """Those of these folders that may be used. Trust from before eca read `.claude` does not cover that folder."""
        covers_claude = CLAUDE_SETTINGS[0] in (self._record.digests or {})
        usable = (name for name in names if covers_claude or name not in _CLAUDE_FOLDERS)
        return [self._folder / name for name in usable] if self.is_trusted else []

    def has_changed(self, name: str) -> bool:
        return self._trusted_digest(name) != self._digest(name)

    def restrictions(self) -> dict[str, Any]:
        """The settings that apply while config.toml is not trusted.

        These are the restrictions that the file had when it was last trusted, and the deny rules that it has now.
        """
        kept = self._record.restrictions
        return kept | {"deny": list(dict.fromkeys(_deny_rules(kept) + _deny_rules(self._config())))}

    def unused_files(self) -> list[str]:
        """The names of the project's files that would be used after `eca trust`."""
        waiting = [
            name for name in _TRUSTED_WITH_THE_PROJECT if (self._folder / name).exists() and not self.folders(name)
        ]
        if self.is_trusted:
            changed = filter(self.has_changed, TRUSTED_BY_CONTENT)
            # A removed file matters only if its restrictions still apply.
            names = [name for name in changed if self._digest(name) or (name == CONFIG and self._record.restrictions)]
            return names + waiting
        names = [name for name in TRUSTED_BY_CONTENT if self._digest(name)] + waiting
        # Many projects keep an OPENAI_API_KEY in `.env` for their own use.
        is_for_eca = any(b"ECA_" in path.read_bytes() for path in self._files(DOTENV))
        return [name for name in names if name != DOTENV or is_for_eca]

    def _trusted_digest(self, name: str) -> str:
        return (self._record.digests or {}).get(name, "")

    def _digest(self, name: str, folder: Path | None = None) -> str:
        """A digest of the content that eca uses from a file, or "" if it uses none."""
        folder = folder or self._folder
        files = self._files(name, folder)
        content = b"\0".join(trusted_content(path) if name in CLAUDE_SETTINGS else path.read_bytes() for path in files)
        if name in _FOLDERS and content:
            by_name = {str(path.relative_to(folder / name)): digest(path.read_bytes()) for path in files}
            content = json.dumps(by_name).encode()
        if name == DOTENV and content:
            with suppress(UsageError):
                settings = read_dotenv(self._folder / name)
                content = json.dumps(settings, sort_keys=True).encode() if settings else b""
        return digest(content) if content else ""

    def _files(self, name: str, folder: Path | None = None) -> list[Path]:
        """The readable files of this name, or in this folder. `.mcp.json` is found in any letter case."""
        paths = [(folder or self._folder) / name]
        if name == SERVERS:
            paths = sorted(self._folder.glob(".[mM][cC][pP].[jJ][sS][oO][nN]"))
        elif name in _FOLDERS:
            paths = sorted(path for path in paths[0].rglob("[!.]*") if not path.name.endswith(_LEFTOVERS))
        if name in HOOK_FOLDERS:
            paths = [path for path in paths if path.suffix not in _HOOK_STATE or os.access(path, os.X_OK)]
        return [path for path in paths if os.access(path, os.R_OK) and path.is_file()]

    def _config(self) -> dict[str, Any]:
        with suppress(UsageError):
            return read_toml(self._folder / CONFIG) if self._files(CONFIG) else {}
        return {}


def _deny_rules(settings: dict[str, Any]) -> list[str]:
    rules = settings.get("deny")
    return [rule for rule in rules if isinstance(rule, str)] if isinstance(rules, list) else []

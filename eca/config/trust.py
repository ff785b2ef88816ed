"""Which of a project's files the user has trusted with `eca trust`.

A file that can run a command or choose an endpoint is trusted only while its content stays the same. Agents, skills and
harnesses can do neither, so they are used for as long as the project is trusted.
"""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from eca.config.settings_files import read_dotenv, read_toml
from eca.core.errors import EcaError, UsageError
from eca.core.files import digest
from eca.core.git import Program, repository_programs
from eca.core.home import Home

CONFIG, DOTENV, SERVERS = TRUSTED_BY_CONTENT = (".eca/config.toml", ".env", ".mcp.json")
_TRUSTED_WITH_THE_PROJECT = (".eca/agents", ".eca/harnesses", ".eca/skills", ".agents/skills")
_STRICTEST: dict[str, Any] = {"guard": "allowlist", "sandbox": True}


class Trust:
    def __init__(self, home: Home, project: Path) -> None:
        self._home, self._folder = home, project
        self._record = home.project(project)
        # Release 0.1.0 trusted the folder whatever it contained, and stored no digests.
        if self._record.trusted and self._record.digests is None:
            with suppress(OSError, EcaError):  # the state folder is read-only, or another process is saving too
                self.grant()

    @property
    def is_trusted(self) -> bool:
        return self._record.trusted

    @property
    def git_programs(self) -> list[Program]:
        """The programs in the repository's git configuration that the user has trusted."""
        return self._record.git_programs if self.is_trusted else []

    def grant(self) -> None:
        """Trust the project, with the current content of its files."""
        record, config = self._record, self._config()
        record.trusted = True
        record.digests = {name: self._digest(name) for name in TRUSTED_BY_CONTENT}
        record.restrictions = {key: value for key, value in _STRICTEST.items() if config.get(key) == value}
        record.restrictions |= {"deny": [*rules]} if (rules := _deny_rules(config)) else {}
        record.git_programs = repository_programs(self._folder)
        self._home.save(record)

    def revoke(self) -> None:
        record = self._record
        record.trusted, record.digests, record.restrictions, record.git_programs = False, None, {}, []
        self._home.save(record)

    def covers(self, name: str) -> bool:
        """Whether a file in `TRUSTED_BY_CONTENT` exists, and is unchanged since the user trusted it."""
        return self.is_trusted and "" != self._trusted_digest(name) == self._digest(name)

    def restrictions(self) -> dict[str, Any]:
        """The settings that apply while config.toml is not trusted.

        These are the restrictions that the file had when it was last trusted, and the deny rules that it has now.
        """
        kept = self._record.restrictions
        return kept | {"deny": list(dict.fromkeys(_deny_rules(kept) + _deny_rules(self._config())))}

    def unused_files(self) -> list[str]:
        """The names of the project's files that would be used after `eca trust`."""
        if self.is_trusted:
            changed = (name for name in TRUSTED_BY_CONTENT if self._trusted_digest(name) != self._digest(name))
            # A removed file matters only if its restrictions still apply.
            return [name for name in changed if self._files(name) or (name == CONFIG and self._record.restrictions)]
        names = [name for name in TRUSTED_BY_CONTENT + _TRUSTED_WITH_THE_PROJECT if (self._folder / name).exists()]
        # Many projects keep an OPENAI_API_KEY in `.env` for their own use.
        is_for_eca = any(b"ECA_" in path.read_bytes() for path in self._files(DOTENV))
        return [name for name in names if name != DOTENV or is_for_eca]

    def _trusted_digest(self, name: str) -> str:
        return (self._record.digests or {}).get(name, "")

    def _digest(self, name: str) -> str:
        """A digest of the content that eca uses from a file, or "" if it uses none."""
        content = b"\0".join(path.read_bytes() for path in self._files(name))
        if name == DOTENV and content:
            with suppress(UsageError):
                settings = read_dotenv(self._folder / name)
                content = json.dumps(settings, sort_keys=True).encode() if settings else b""
        return digest(content) if content else ""

    def _files(self, name: str) -> list[Path]:
        """The readable files of this name. `.mcp.json` is found in any letter case."""
        paths = (
            sorted(self._folder.glob(".[mM][cC][pP].[jJ][sS][oO][nN]")) if name == SERVERS else [self._folder / name]
        )
        return [path for path in paths if os.access(path, os.R_OK) and path.is_file()]

    def _config(self) -> dict[str, Any]:
        with suppress(UsageError):
            return read_toml(self._folder / CONFIG) if self._files(CONFIG) else {}
        return {}


def _deny_rules(settings: dict[str, Any]) -> list[str]:
    rules = settings.get("deny")
    return [rule for rule in rules if isinstance(rule, str)] if isinstance(rules, list) else []

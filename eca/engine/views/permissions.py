"""The options and rules that decide what a thread may do without asking."""

from pathlib import Path
from typing import Self

from pydantic import BaseModel

from eca.checkpoints.store import Store
from eca.config.flags import Flags
from eca.config.options import Guard
from eca.core.errors import NotFound, suggest
from eca.core.home import Home
from eca.core.state import Mode
from eca.engine.setup import resolve_options, resolve_settings


class PermissionsView(BaseModel):
    mode: Mode
    yes: bool
    guard: Guard
    sandbox: bool
    rules: dict[str, list[str]]  # allow, ask and deny, from the settings, the flags and `.claude`
    saved: list[str]  # the rules that answers of "always" have saved for the project

    @classmethod
    def of(cls, store: Store, project: Path, flags: Flags, thread: str | None = None) -> Self:
        """What applies to the next run with these flags, of a stored thread or else of a new one."""
        stored = store.options(store.steps.head(store.threads.get(thread).id).state).flags if thread else Flags()
        settings = resolve_settings(store.home, project, flags, stored)
        options = resolve_options(store, project, project, stored | flags, settings)
        rules = {name: [*getattr(options, name, ()), *theirs] for name, theirs in options.tool_rules}
        saved = store.home.project(project).allow
        rules["allow"] = [rule for rule in rules["allow"] if rule in settings.allow or rule not in saved]
        return cls(**options.model_dump(include={"mode", "yes", "guard", "sandbox"}), rules=rules, saved=saved)


def remove_saved_rule(home: Home, project: Path, rule: str) -> None:
    """Remove a rule that an answer of "always" saved. Each thread of the project loses it from its next run on."""
    stored = home.project(project)
    if rule not in stored.allow:
        raise NotFound(f"No rule `{rule}` is saved for this project.{suggest(rule, stored.allow)}")
    stored.allow = [each for each in stored.allow if each != rule]
    home.save(stored)

"""The harness: every prompt, limit and tool list that shapes behaviour, as data.

`harnesses/default.yaml` holds the values and explains each. Any other manifest names only what it changes.
"""

from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from string import Template
from typing import Annotated, Any, Literal

import yaml
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    field_validator,
)

from eca.core.errors import UsageError, problems, suggest

_SHIPPED = Path(__file__).with_name("harnesses")


class Gene(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Prompt(Gene):
    system: str
    notes: dict[str, str]

    @field_validator("notes")
    @classmethod
    def _are_known(cls, notes: dict[str, str]) -> dict[str, str]:
        known = _default()["prompt"]["notes"]
        for name in notes.keys() - known:
            raise ValueError(f"there is no note `{name}`.{suggest(name, known)}")
        return notes


class Tools(Gene):
    offered: list[str]
    servers: bool
    output_chars: PositiveInt
    read_chars: PositiveInt
    command_seconds: PositiveFloat
    longest_command_seconds: PositiveFloat


class Control(Gene):
    max_steps: PositiveInt
    budget_reminders: list[float]
    exploration_reminder: PositiveInt
    exploration_limit: PositiveInt
    files_before_todos: PositiveInt


Share = Annotated[float, Field(gt=0, lt=1)]
Strategy = Literal["full_history", "compact_observations", "llm_summary"]


class Context(Gene):
    strategy: Annotated[
        list[Strategy], Field(min_length=1), BeforeValidator(lambda one: [one] if isinstance(one, str) else one)
    ]
    compact_at: Share
    compact_to: Share
    tail_share: Share
    summary_share: Share
    user_share: Share
    result_share: Share
    memory_share: Share
    memory_chars: NonNegativeInt


class Retries(Gene):
    rate_limit: NonNegativeInt
    server_error: NonNegativeInt
    connection: NonNegativeInt
    idle_stream: NonNegativeInt
    cut_stream: NonNegativeInt
    empty_reply: NonNegativeInt
    overflow: NonNegativeInt


class Recovery(Gene):
    longest_cycle: PositiveInt
    cycle_repeats: PositiveInt
    retries: Retries
    first_wait_seconds: PositiveFloat
    longest_wait_seconds: PositiveFloat
    idle_seconds: PositiveFloat


class Verification(Gene):
    repairs: NonNegativeInt
    audit_claims: bool
    check_seconds: PositiveFloat
    test_files: list[str]
    runner_files: list[str]


class Skills(Gene):
    listed: bool
    always: list[str]


class Harness(Gene):
    id: str
    prompt: Prompt
    tools: Tools
    control: Control
    context: Context
    recovery: Recovery
    verification: Verification
    skills: Skills

    def note(self, name: str, /, **values: object) -> str:
        return Template(self.prompt.notes[name]).safe_substitute(values).strip()


def resolve(manifest: Mapping[str, Any]) -> Harness:
    """Lay a manifest over the default. One stored by an older release so gains the keys added since."""
    return Harness.model_validate(_overlay(_default(), manifest))


def load_harness(name: str = "default") -> Harness:
    if name == "default":
        return resolve({})
    path = _SHIPPED / f"{name}.yaml" if name in ("agents", "demo") else Path(name).expanduser()
    try:
        manifest = yaml.safe_load(path.read_bytes()) or {}
        if not isinstance(manifest, dict):
            raise UsageError(f"The harness {path} must be a YAML mapping, such as `control: {{max_steps: 100}}`.")
        return resolve({"id": path.stem, **manifest})
    except OSError as error:
        raise UsageError(f"Cannot read the harness {path}: {error.strerror}. Give `default` or a YAML file.") from None
    except yaml.YAMLError as error:
        raise UsageError(f"The harness {path} is not valid YAML: {error}") from None
    except ValidationError as error:
        raise UsageError(f"Correct the harness {path}: {problems(error, _keys(_default()))}") from None


@cache
def _default() -> dict[str, Any]:
    manifest: dict[str, Any] = yaml.safe_load((_SHIPPED / "default.yaml").read_bytes())
    manifest["prompt"] = {
        "system": (_SHIPPED / "system.md").read_text(encoding="utf-8"),
        "notes": yaml.safe_load((_SHIPPED / "notes.yaml").read_bytes()),
    }
    return manifest


def _overlay(base: Mapping[str, Any], top: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in top.items():
        below = merged.get(key)
        merged[key] = _overlay(below, value) if isinstance(below, dict) and isinstance(value, dict) else value
    return merged


def _keys(manifest: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for key, value in manifest.items():
        yield prefix + key
        if isinstance(value, dict):
            yield from _keys(value, f"{prefix}{key}.")

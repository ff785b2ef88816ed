"""The harness: every prompt, limit and tool list that shapes behaviour, as data.

Each section of a harness is called a gene. `harnesses/default.yaml` holds the default values and explains each. Any
other manifest lists only what it changes from its parent.
"""

import json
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
)

from eca.core.files import digest

SHIPPED = Path(__file__).with_name("harnesses")


class Gene(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class PromptGene(Gene):
    system: str
    notes: dict[str, str]


class ToolsGene(Gene):
    offered: list[str]
    servers: bool
    output_chars: PositiveInt
    read_chars: PositiveInt
    command_seconds: PositiveFloat
    longest_command_seconds: PositiveFloat


class ControlGene(Gene):
    max_steps: PositiveInt
    budget_reminders: list[float]
    exploration_reminder: PositiveInt
    exploration_limit: PositiveInt
    files_before_todos: PositiveInt


Share = Annotated[float, Field(gt=0, lt=1)]
Strategy = Literal["full_history", "compact_observations", "llm_summary"]


class ContextGene(Gene):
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


class RecoveryGene(Gene):
    longest_cycle: PositiveInt
    cycle_repeats: PositiveInt
    retries: Retries
    first_wait_seconds: PositiveFloat
    longest_wait_seconds: PositiveFloat
    idle_seconds: PositiveFloat


class VerificationGene(Gene):
    repairs: NonNegativeInt
    audit_claims: bool
    check_seconds: PositiveFloat
    test_files: list[str]
    runner_files: list[str]


class SkillsGene(Gene):
    listed: bool
    always: list[str]


class Lineage(BaseModel, frozen=True, coerce_numbers_to_str=True):
    """A harness's name, the harness that it was derived from, and what was changed and why."""

    id: str
    parent: str | None = None
    parent_hash: str | None = None  # the parent's `genes_hash` at the time this harness was resolved
    mutation: str = ""
    reason: str = ""


class Harness(Lineage, extra="forbid", frozen=True):
    prompt: PromptGene
    tools: ToolsGene
    control: ControlGene
    context: ContextGene
    recovery: RecoveryGene
    verification: VerificationGene
    skills: SkillsGene

    @property
    def genes(self) -> dict[str, Any]:
        """The harness's settings as plain JSON, without its lineage."""
        return self.model_dump(mode="json", exclude=set(Lineage.model_fields))

    @property
    def genes_hash(self) -> str:
        return digest(json.dumps(self.genes, sort_keys=True).encode())[:12]

    @property
    def identity(self) -> dict[str, Any]:
        """The harness's lineage and the hash of its genes."""
        return self.model_dump(include=set(Lineage.model_fields)) | {"genes_hash": self.genes_hash}

    def note(self, name: str, /, **values: object) -> str:
        """Render a message for the model, from the template of this name in `prompt.notes`."""
        return Template(self.prompt.notes[name]).safe_substitute(values).strip()


def resolve(manifest: Mapping[str, Any], base: Harness | None = None) -> Harness:
    """Build a harness by applying a manifest to the genes of `base`, or of the default harness.

    This also gives a harness that an older release stored the keys that have been added since.
    """
    return Harness.model_validate(overlay(base.genes if base else _default(), manifest))


def default_harness() -> Harness:
    return resolve({})


@cache
def _default() -> dict[str, Any]:
    manifest: dict[str, Any] = yaml.safe_load((SHIPPED / "default.yaml").read_bytes())
    manifest["prompt"] = {
        "system": (SHIPPED / "prompt" / "system.md").read_text(encoding="utf-8"),
        "notes": yaml.safe_load((SHIPPED / "prompt" / "notes.yaml").read_bytes()),
    }
    return manifest


def overlay(base: Mapping[str, Any], top: Mapping[str, Any]) -> dict[str, Any]:
    """Merge two nested mappings. The values in `top` win."""
    merged = dict(base)
    for key, value in top.items():
        current = merged.get(key)
        merged[key] = overlay(current, value) if isinstance(current, dict) and isinstance(value, dict) else value
    return merged


def leaves(manifest: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Flatten a manifest into pairs of a dotted key and its value."""
    for key, value in manifest.items():
        yield from leaves(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]

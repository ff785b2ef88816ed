"""A custom agent: a role and rules for the model to follow. It can restrict what is allowed, but never extend it."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Annotated, Any

import yaml
from pydantic import BaseModel, BeforeValidator, Field, field_validator

NO_AGENT = ("", "default", "none")
COLOURS = ("red", "green", "yellow", "blue", "magenta", "cyan")

# Every agent gets these tools. Without them it could not finish a task or read a long result.
_REQUIRED_TOOLS = ("submit_result", "propose_plan", "todo_update", "read_output", "skill")
_NEAREST_COLOUR = {"purple": "magenta", "pink": "magenta", "orange": "yellow"}


def _as_text(value: Any) -> Any:
    """Flatten a YAML value into text. YAML reads an item such as `- Tone: dry` as a mapping."""
    if isinstance(value, dict):
        return "; ".join(f"{key}: {_as_text(inner)}" for key, inner in value.items())
    return "\n".join(map(_as_text, value)) if isinstance(value, list) else value


def _as_list(value: Any) -> Any:
    return [_as_text(each) for each in (value if isinstance(value, list) else [value])]


Text = Annotated[str, BeforeValidator(_as_text)]
Lines = Annotated[list[str], BeforeValidator(_as_list)]


class Agent(BaseModel, extra="forbid", str_strip_whitespace=True):
    name: Annotated[str, Field(description="One word, or words joined by dashes")]
    colour: Annotated[str, Field(description=", ".join(COLOURS))] = ""
    role: Annotated[Text, Field(description="What it is for, in a sentence")] = ""
    capabilities: Lines = []
    behaviour_rules: Annotated[Lines, Field(description="How it goes about its work, concretely")] = []
    dialogue_style: Text = ""
    constraints: Annotated[Lines, Field(description="What it must not do")] = []
    scenarios: Annotated[Lines, Field(description="When to use it")] = []
    notes: Text = ""
    model: Annotated[str, Field(description="Only if the user names one")] = ""
    tools: Annotated[list[str] | None, Field(description="Only these of the tools; leave out for all")] = None
    without: Annotated[list[str], Field(description="Tools that it does not get")] = []
    only: Annotated[Lines, Field(description="Limits a tool to these uses, such as Bash(git diff *)")] = []
    deny: Annotated[Lines, Field(description="Commands that it may not run, such as Bash(rm *)")] = []
    read_only: Annotated[bool, Field(description="Every change is refused")] = False
    instructions: Annotated[str, Field(description="Anything else, as Markdown")] = ""

    @field_validator("name")
    @classmethod
    def _check_name(cls, name: str) -> str:
        name = "-".join(name.split())
        if not re.fullmatch(r"\w[\w-]{0,63}", name) or name.lower() in NO_AGENT:
            raise ValueError("use up to 64 letters, digits and dashes, other than `default` and `none`")
        return name

    @field_validator("colour")
    @classmethod
    def _normalise_colour(cls, colour: str) -> str:
        """Map a colour to one that terminals support. An unknown colour is ignored, and is not an error."""
        colour = _NEAREST_COLOUR.get(colour.lower(), colour.lower())
        return colour if colour in COLOURS or re.fullmatch(r"#[0-9a-f]{6}", colour) else ""

    def may_use(self, tool: str) -> bool:
        def matches(patterns: list[str]) -> bool:
            return any(
                fnmatchcase(tool.lower(), each) or tool.lower().startswith(f"{each}__")
                for each in map(str.lower, patterns)
            )

        if tool == "process" and not matches(self.without):
            return self.may_use("bash")
        return tool in _REQUIRED_TOOLS or ((self.tools is None or matches(self.tools)) and not matches(self.without))

    @property
    def prompt(self) -> str:
        return "\n".join(self._sections())

    @property
    def markdown(self) -> str:
        """The agent as the text of an agent file."""
        fields = self.model_dump(exclude_defaults=True, exclude={"instructions"})
        front = yaml.safe_dump(fields, sort_keys=False, allow_unicode=True, width=100)
        return f"---\n{front}---\n" + (f"\n{self.instructions}\n" if self.instructions else "")

    def _sections(self) -> Iterator[str]:
        for field in ("role", "capabilities", "behaviour_rules", "dialogue_style", "constraints", "scenarios", "notes"):
            title, value = field.replace("_", " ").capitalize(), getattr(self, field)
            if value:
                yield f"{title}: {value}" if isinstance(value, str) else "\n- ".join([f"{title}:", *value])
        if self.instructions:
            yield self.instructions

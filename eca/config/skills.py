"""Agent Skills: folders with a SKILL.md, whose instructions the model loads when it needs them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from eca.config.documents import entries, find_entry, read_document
from eca.config.trust import Trust
from eca.core.errors import UsageError
from eca.core.home import Home
from eca.core.text import one_line

PROJECT_FOLDERS = (".eca/skills", ".agents/skills", ".claude/skills")


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    body: str
    folder: Path
    model_may_load: bool


@dataclass
class Skills:
    by_name: dict[str, Skill] = field(default_factory=dict)  # the keys are in lower case
    problems: list[str] = field(default_factory=list)

    @property
    def for_model(self) -> dict[str, Skill]:
        """The skills that the model may load by itself."""
        return {name: skill for name, skill in self.by_name.items() if skill.model_may_load}


def find_skills(home: Home, project: Path) -> Skills:
    """Read all available skills. A project's skill overrides the user's skill of the same name."""
    found = Skills()
    for path in _files(home, project):
        try:
            fields, body = read_document(path)
        except UsageError as error:
            found.problems.append(str(error))
            continue
        name = one_line(str(fields.get("name", path.parent.name)), 64)
        description = one_line(str(fields.get("description") or body.lstrip("# ")[:200]), 1024)
        disabled = fields.get("disable_model_invocation", fields.get("disablemodelinvocation", "false"))
        model_may_load = str(disabled).lower() in ("false", "no", "off", "0")
        found.by_name.setdefault(name.lower(), Skill(name, description, body, path.parent, model_may_load))
    return found


def _files(home: Home, project: Path) -> Iterator[Path]:
    folders = Trust(home, project).folders(*PROJECT_FOLDERS)
    for folder in (*folders, home.path / "skills", Path.home() / ".agents" / "skills"):
        found = filter(None, (find_entry(each, "SKILL.md") for each in entries(folder)))
        # The start of a skill is sent to the model without approval, and a `git pull` could turn SKILL.md into a link
        # to one of the user's keys.
        yield from (path for path in found if path.resolve().suffix.lower() == ".md")

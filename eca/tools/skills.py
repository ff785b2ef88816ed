"""The tool that loads a skill. It is offered only if there is at least one skill."""

from typing import Annotated

from eca.config.documents import read_text
from eca.config.privacy import Privacy
from eca.config.skills import find_skills
from eca.core.errors import UsageError, suggest
from eca.tools.context import ToolContext, ToolError
from eca.tools.registry import Effect, tool


@tool(Effect.READ)
def skill(context: ToolContext, name: str, file: Annotated[str, "One that the skill names, in its folder"] = "") -> str:
    """Load a skill's instructions, or another of its files."""
    skills = find_skills(context.home, context.project).by_name
    if not (found := skills.get(name.strip().lower())):
        raise ToolError(f"There is no skill `{name}`.{suggest(name, skills)} There are: {', '.join(skills)}.")
    if not file:
        return f"This skill is in {found.folder}.\n\n{found.body}"
    folder, path = found.folder.resolve(), (found.folder / file).resolve()
    privacy = Privacy(folder)
    if not path.is_relative_to(folder) or privacy.is_secret(path) or privacy.is_hidden(path):
        raise ToolError(f"{file} is not one of the skill's own files. Use `read`.")
    try:
        return read_text(path)
    except UsageError as error:
        raise ToolError(str(error)) from None

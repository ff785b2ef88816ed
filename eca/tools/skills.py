"""The tool that loads a skill. It is offered only if there is a skill that the model may load."""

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
    skills = find_skills(context.home, context.project)
    if not (found := skills.by_name.get(name.strip().lower())):
        names = skills.for_model
        raise ToolError(f"There is no skill `{name}`.{suggest(name, names)} There are: {', '.join(names)}.")
    if not found.model_may_load:
        raise ToolError(
            f"The skill `{found.name}` sets `disable-model-invocation`, so you may not load it. Do without it."
        )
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

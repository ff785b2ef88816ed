"""The rules of a workflow that its schema cannot express."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pathspec import GitIgnoreSpec

from eca.core.errors import suggest
from eca.workflows.definition import COMMON_KEYS, END, KEYS, Stage, Workflow
from eca.workflows.values import PLACEHOLDER, input_variable, output_variable

Place = tuple[str | int, ...]  # the keys and positions that lead to a value

_RESERVED = (END, "task", "item")


class Problem(NamedTuple):
    place: Place
    text: str  # the cause and the remedy
    word: str = ""  # where the problem is, in a value of several lines


def problems_in(workflow: Workflow) -> list[Problem]:
    """The problems of the first kind that the workflow has. Each later rule relies on the earlier ones."""
    for rule in (_names, _kinds, _targets, _unreachable, _values):
        if found := list(rule(workflow)):
            return found
    return []


def _each_stage(workflow: Workflow) -> Iterator[tuple[Place, Stage]]:
    return ((("stages", position), stage) for position, stage in enumerate(workflow.stages))


def _names(workflow: Workflow) -> Iterator[Problem]:
    named: list[tuple[Place, str]] = [(("inputs", name), name) for name in workflow.inputs]
    named += [((*place, "id"), stage.id) for place, stage in _each_stage(workflow)]
    taken: dict[str, str] = {}
    for place, name in named:
        if name.lower() in _RESERVED:
            yield Problem(place, f"`{name}` has its own meaning in a workflow. Choose another name.")
        elif other := taken.get(variable := output_variable(name)):
            yield Problem(place, f"There is already a stage or an input called `{other}`. Rename one of them.")
        else:
            taken[variable] = name


def _kinds(workflow: Workflow) -> Iterator[Problem]:
    for place, stage in _each_stage(workflow):
        if not any(getattr(stage, kind) for kind in KEYS):
            yield Problem(place, f"The stage `{stage.id}` does nothing. Give it one of: {', '.join(KEYS)}.")
            continue
        for key in sorted(stage.model_fields_set - {stage.kind, *KEYS[stage.kind], *COMMON_KEYS}):
            owners = " or ".join(f"`{kind}`" for kind, keys in KEYS.items() if key in keys)
            remedy = "Make it a stage of its own." if key in KEYS else f"Only a stage with {owners} takes it."
            yield Problem((*place, key), f"`{key}` does not go with `{stage.kind}`. {remedy}")
        if stage.each and (stage.attempts or 1) > 1:
            yield Problem((*place, "attempts"), "An item cannot have attempts. Remove `each` or `attempts`.")
        if stage.expect and stage.proof == "require":
            yield Problem((*place, "proof"), "A check that fails proves nothing. Move `proof` to the stage that fixes.")
        for position, pattern in enumerate(stage.writes or ()):
            if not _is_pattern(pattern):
                remedy = "Write it as in .gitignore, relative to the workspace, such as `tests/**`."
                yield Problem((*place, "writes", position), f"`{pattern}` is not a pattern of paths. {remedy}")


def _is_pattern(pattern: str) -> bool:
    try:
        GitIgnoreSpec.from_lines([pattern])
    except ValueError:
        return False
    # These are valid, but would not match what was meant: the home folder, a comment, a parent folder, a Windows path,
    # and several patterns in one.
    return not re.search(r"^[~#]|(^|/)\.\.(/|$)|\\[\w*]|, |\{.*,.*\}", pattern)


def _targets(workflow: Workflow) -> Iterator[Problem]:
    for place, stage in _each_stage(workflow):
        for key in ("next", "on_fail", "each"):
            known = [*workflow.by_id, *([] if key == "each" else [END])]
            if (name := getattr(stage, key)) is not None and name not in known:
                hint = suggest(name, known) or f" Name one of: {', '.join(known)}."
                yield Problem((*place, key), f"`{key}` names `{name}`, and there is no such stage.{hint}")


def _unreachable(workflow: Workflow) -> Iterator[Problem]:
    first = workflow.stages[0]
    reachable = {first.id, *workflow.reachable_from(first)}
    for place, stage in _each_stage(workflow):
        if stage.id not in reachable:
            remedy = "Name it in a `next` or an `on_fail`, or remove it."
            yield Problem(place, f"The stage `{stage.id}` cannot be reached. {remedy}")


def _values(workflow: Workflow) -> Iterator[Problem]:
    later = {stage.id: workflow.reachable_from(stage) for stage in workflow.stages}
    for place, stage in _each_stage(workflow):
        variables = {"task": "ECA_TASK", **({"item": "ECA_ITEM"} if stage.each else {})}
        variables |= {name: input_variable(name) for name in workflow.inputs}
        variables |= {name: output_variable(name) for name in workflow.by_id if stage.id in later[name]}
        if stage.each and stage.each not in variables:
            yield Problem((*place, "each"), _why_unknown(stage.each, workflow, variables))
        for key in ("task", "approve", "review"):
            for found in PLACEHOLDER.finditer(getattr(stage, key) or ""):
                if found[1] not in variables:
                    yield _unknown_placeholder(found, (*place, key), workflow, variables)
        for key in ("run", "verify"):
            yield from _in_command(getattr(stage, key) or "", (*place, key), workflow, variables)


def _in_command(command: str, place: Place, workflow: Workflow, variables: dict[str, str]) -> Iterator[Problem]:
    for found in PLACEHOLDER.finditer(command):
        name = found[1]
        if variable := variables.get(name):
            text = f'`{found[0]}` in a command would run its text as code. Use the variable "${variable}" instead.'
            yield Problem(place, text, found[0])
        elif name == "item" or name in workflow.by_id:
            yield _unknown_placeholder(found, place, workflow, variables)
    for found in re.finditer(r"\$\{?(ECA_(?:INPUT|OUTPUT)_\w+|ECA_ITEM\b)", command):
        if found[1] not in variables.values():
            known = ", ".join(f"${each}" for each in variables.values())
            yield Problem(place, f"${found[1]} is not set for this stage. It has: {known}.", found[0])


def _unknown_placeholder(found: re.Match[str], place: Place, workflow: Workflow, variables: dict[str, str]) -> Problem:
    return Problem(place, f"`{found[0]}` cannot be filled in. {_why_unknown(found[1], workflow, variables)}", found[0])


def _why_unknown(name: str, workflow: Workflow, variables: dict[str, str]) -> str:
    if name in workflow.by_id:
        return f"The stage `{name}` never runs before this one. Move it up, or name another."
    if name == "item":
        return "Only a stage with `each` has an item."
    hint = next(filter(None, (suggest(part, variables) for part in (name, *name.split(".")))), "")
    return f"There is no input or stage called `{name}`.{hint or ' Add it to `inputs`, or remove it.'}"

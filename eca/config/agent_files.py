"""Reading an agent's file: our own, Claude Code's or opencode's."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from eca.config.agent import Agent
from eca.config.documents import read_document
from eca.core.errors import UsageError, problems

_SYNONYMS = {
    "color": "colour",
    "description": "role",
    **dict.fromkeys(("rules", "behavior", "behaviour", "behavior_rules"), "behaviour_rules"),
    **dict.fromkeys(("style", "dialog_style"), "dialogue_style"),
    **dict.fromkeys(("disallowedtools", "disallowed_tools"), "without"),
    "permissions": "permission",
    "readonly": "read_only",
}
# Other agents' settings, for which we have no use. Any other unknown key may be a slip that would widen the agent.
_FOREIGN = {
    *("mode", "temperature", "top_p", "hidden", "disable", "disabled", "steps", "maxsteps", "maxturns", "prompt"),
    *("hooks", "skills", "mcpservers", "memory", "background", "isolation", "effort", "permissionmode"),
}
_TOOL_NAMES = {
    **dict.fromkeys(("multiedit", "patch"), "apply_patch"),
    **dict.fromkeys(("ls", "list"), "list_dir"),
    **dict.fromkeys(("askuserquestion", "question"), "ask_user"),
    "shell": "bash",
    "todowrite": "todo_add",
    "todoread": "todo_list",
}
# To deny one of these and leave its kin would deny nothing.
_KIN = {"edit": ("write", "apply_patch"), "write": ("apply_patch",), "bash": ("execute_code",)}
_NO_MODEL = ("inherit", "sonnet", "opus", "haiku")
_RESTRICTION = re.compile(
    r"""^[ \t"']*(read[-_ ]?only|(disallowed[-_]?)?tools|without|permission(s|Mode)?)["' ]*[:=]""", re.MULTILINE
)


def read_agent(path: Path, *, importing: bool = False) -> tuple[Agent, list[str]]:
    """With what of the file was left out."""
    found, body = read_document(path)
    if not (found or body):
        raise UsageError(f"The agent {path} is empty. Write its role or its instructions there, or delete it.")
    if (not found or body.startswith("---")) and (stray := _RESTRICTION.search(body)):
        raise UsageError(
            f"The agent {path} has `{stray[1]}` outside its front matter, where it would not hold. "
            "Put all settings at the top of the file, between two lines `---`."
        )
    fields = _under_our_names(found, path)
    fields["instructions"] = "\n\n".join(filter(None, [str(fields.get("instructions", "")), body]))
    if str(fields.get("permissionmode")).lower() == "plan":
        fields["read_only"] = True
    finer = list(_finer_rules(fields))
    _convert_tools(fields)

    model = str(fields.get("model", ""))
    left_out = {key for key in fields if key in _FOREIGN or (importing and key not in Agent.model_fields)}
    if model.lower() in _NO_MODEL or (importing and "/" in model and "mode" in fields):  # another program's name for it
        left_out.add("model")
    try:
        agent = Agent.model_validate({"name": path.stem} | {key: fields[key] for key in fields.keys() - left_out})
    except ValidationError as error:
        raise UsageError(f"Correct the agent {path}: {problems(error, Agent.model_fields)}") from None
    return agent, [*sorted(left_out - {"permissionmode"} if agent.read_only else left_out), *finer]


def _under_our_names(found: dict[str, Any], path: Path) -> dict[str, Any]:
    """Rename the fields. Two names for one field are refused, since the second could undo a restriction."""
    fields: dict[str, Any] = {}
    for key, value in found.items():
        name = _SYNONYMS.get(key, key)
        if name in fields and name != "role":
            raise UsageError(f"Correct the agent {path}: `{name}` is given twice, under two names. Keep one.")
        fields[name] = value
    if {"role", "description"} <= found.keys():
        fields["role"] = [found["role"], found["description"]]
    return fields


def _finer_rules(fields: dict[str, Any]) -> Iterator[str]:
    """An agent of ours has a tool or has not. The user must hear of a rule that asked, or that named a command."""
    for rule in re.findall(r"\w+\(.*?\)", f"{fields.get('tools')} {fields.get('without')}"):
        yield f"the pattern in {rule}, which now stands for the whole tool"
    permission = fields.get("permission")
    for name, rules in permission.items() if isinstance(permission, dict) else ():
        for pattern, effect in rules.items() if isinstance(rules, dict) else [("*", rules)]:
            if effect == "ask" or (effect == "deny" and pattern != "*"):
                yield f"the rule to {effect} {name} {pattern} (your own allow and deny rules apply)"


def _convert_tools(fields: dict[str, Any]) -> None:
    denied = [*_names(fields.pop("without", [])), *_denials(fields.pop("permission", {}))]
    if isinstance(switches := fields.get("tools"), dict):
        on = {name: str(value).lower() not in ("false", "no", "off") for name, value in fields.pop("tools").items()}
        if on.pop("*", True) is False:
            fields["tools"] = [name for name in on if on[name]]
        denied += _names([name for name in switches if name in on and not on[name]])
    if "*" in denied:
        denied, fields["tools"] = [], fields.get("tools", ["read", "list_dir", "glob", "grep"])
    if "tools" in fields:
        fields["tools"] = _names(fields["tools"])
    fields["without"] = list(dict.fromkeys(each for name in denied for each in (name, *_KIN.get(name, ()))))


def _denials(permission: Any) -> Iterator[str]:
    """opencode's rules, in either of their forms. What they allow is passed over: that would widen."""
    if isinstance(permission, list):
        rules = (each for each in permission if isinstance(each, dict) and each.get("resource", "*") == "*")
        permission = {each.get("action"): each.get("effect") for each in rules}
    for name, rule in permission.items() if isinstance(permission, dict) else [("*", permission)]:
        if str(rule.get("*") if isinstance(rule, dict) else rule).lower() == "deny":
            yield from _names(str(name))


def _names(tools: Any) -> list[str]:
    """From a list, or from one line such as `Read, Bash(git diff:*)`."""
    text = re.sub(r"\(.*?\)", "", " ".join(map(str, tools)) if isinstance(tools, list) else str(tools)).lower()
    return list(dict.fromkeys(_TOOL_NAMES.get(name, name) for name in re.findall(r"[\w*-]+", text)))

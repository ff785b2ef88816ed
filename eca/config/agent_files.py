"""Reading an agent file in the format of eca, Claude Code or opencode."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from eca.config.agent import Agent
from eca.config.documents import read_document
from eca.core.errors import UsageError, describe_errors

_SYNONYMS = {
    "color": "colour",
    "description": "role",
    **dict.fromkeys(("rules", "behavior", "behaviour", "behavior_rules"), "behaviour_rules"),
    **dict.fromkeys(("style", "dialog_style"), "dialogue_style"),
    **dict.fromkeys(("disallowedtools", "disallowed_tools"), "without"),
    "permissions": "permission",
    "readonly": "read_only",
}
# Other programs' settings, which eca ignores. Any other unknown key is an error, since it may be a mistyped
# restriction.
_FOREIGN_KEYS = {
    *("mode", "temperature", "top_p", "hidden", "disable", "disabled", "steps", "maxsteps", "maxturns", "prompt"),
    *("hooks", "skills", "mcpservers", "memory", "background", "isolation", "effort", "permissionmode"),
}
_TOOL_NAMES = {
    **dict.fromkeys(("multiedit", "patch"), "apply_patch"),
    **dict.fromkeys(("ls", "list"), "list_dir"),
    **dict.fromkeys(("askuserquestion", "question"), "ask_user"),
    **dict.fromkeys(("agent", "task"), "delegate"),
    "shell": "bash",
    "webfetch": "fetch",
    "todowrite": "todo_add",
    "todoread": "todo_list",
}
# Other programs' tools, which eca does not have. Some look like a mistyped name of one of eca's tools.
FOREIGN_TOOLS = {
    *("websearch", "codesearch", "toolsearch", "mcpsearch", "notebookedit", "notebookread", "lsp"),
    *("bashoutput", "killbash", "killshell", "powershell", "monitor", "slashcommand", "sendmessage"),
    *("taskcreate", "taskget", "tasklist", "taskupdate", "taskoutput", "taskstop", "agentoutput"),
    *("teamcreate", "teamdelete", "croncreate", "crondelete", "cronlist"),
    *("enterplanmode", "exitplanmode", "enterworktree", "exitworktree", "listmcpresourcestool", "readmcpresourcetool"),
    *("external_directory", "doom_loop"),
}
# Denying a tool also denies the tools that could do the same thing.
_EQUIVALENT_TOOLS = {"edit": ("write", "apply_patch"), "write": ("apply_patch",), "bash": ("execute_code",)}
_FOREIGN_MODELS = ("inherit", "default", "best", "sonnet", "opus", "opusplan", "haiku", "fable")
_CONTEXT_SUFFIX = re.compile(r"\s*\[\d+[mk]\]$", re.IGNORECASE)  # Claude Code's `[1m]` is not part of the model's name
_PATTERN_RULE = re.compile(r"\w+\((?:[^()]|\([^()]*\))*\)")
_RESTRICTION = re.compile(
    r"""^[ \t"']*(read[-_ ]?only|(disallowed[-_]?)?tools|without|permission(s|Mode)?)["' ]*[:=]""", re.MULTILINE
)


def read_agent(path: Path, *, importing: bool = False) -> tuple[Agent, list[str]]:
    """Read an agent file. Return the agent, and a list of the file's settings that were ignored."""
    found, body = read_document(path)
    if not (found or body):
        raise UsageError(f"The agent {path} is empty. Write its role or its instructions there, or delete it.")
    if (not found or body.startswith("---")) and (stray := _RESTRICTION.search(body)):
        raise UsageError(
            f"The agent {path} has `{stray[1]}` outside its front matter, where it has no effect. "
            "Put all settings at the top of the file, between two `---` lines."
        )
    fields = _rename_fields(found, path)
    fields["instructions"] = "\n\n".join(filter(None, [str(fields.get("instructions", "")), body]))
    if str(fields.get("permissionmode")).lower() == "plan":
        fields["read_only"] = True
    unsupported = list(_unsupported_rules(fields))
    _convert_patterns(fields)
    _convert_tools(fields)

    if isinstance(fields.get("model"), str):
        fields["model"] = _CONTEXT_SUFFIX.sub("", fields["model"].strip())
    model = str(fields.get("model", ""))
    ignored = {key for key in fields if key in _FOREIGN_KEYS or (importing and key not in Agent.model_fields)}
    # These are other programs' names for a model.
    if model.lower() in _FOREIGN_MODELS or (importing and "/" in model and "mode" in fields):
        ignored.add("model")
    try:
        agent = Agent.model_validate({"name": path.stem} | {key: fields[key] for key in fields.keys() - ignored})
    except ValidationError as error:
        raise UsageError(f"Correct the agent {path}: {describe_errors(error, Agent.model_fields)}") from None
    return agent, [*sorted(ignored - {"permissionmode"} if agent.read_only else ignored), *unsupported]


def _rename_fields(found: dict[str, Any], path: Path) -> dict[str, Any]:
    """Give the fields eca's names. Two names for one field are an error, since the second could undo a restriction."""
    fields: dict[str, Any] = {}
    for key, value in found.items():
        name = _SYNONYMS.get(key, key)
        if name in fields and name != "role":
            raise UsageError(f"Correct the agent {path}: `{name}` is given twice, under two names. Keep one.")
        fields[name] = value
    if {"role", "description"} <= found.keys():
        fields["role"] = [found["role"], found["description"]]
    return fields


def _unsupported_rules(fields: dict[str, Any]) -> Iterator[str]:
    """Describe the rules that an agent cannot keep, so that the user can be told of them."""
    for rule in _PATTERN_RULE.findall(_as_line(fields.get("without", ""))):
        if not rule.lower().startswith("bash("):
            yield f"the pattern in {rule}, which now applies to the whole tool"
    permission = fields.get("permission")
    for name, rules in permission.items() if isinstance(permission, dict) else ():
        for pattern, effect in rules.items() if isinstance(rules, dict) else [("*", rules)]:
            if effect == "ask" or (effect == "deny" and pattern != "*" and name != "bash"):
                yield f"the rule to {effect} {name} {pattern} (your own allow and deny rules apply)"


def _convert_patterns(fields: dict[str, Any]) -> None:
    """Move the rules that have a pattern, such as `Bash(git diff:*)`, to `only` and `deny`."""
    allowed, refused = _as_line(fields.get("tools", "")), _as_line(fields.get("without", ""))
    whole = _tool_names(_PATTERN_RULE.sub("", allowed))
    only = [_capitalised(rule) for rule in _PATTERN_RULE.findall(allowed) if _tool_names(rule)[0] not in whole]
    denied = [rule for rule in _PATTERN_RULE.findall(refused) if rule.lower().startswith("bash(")]
    if denied:
        fields["without"] = _PATTERN_RULE.sub(lambda rule: "" if rule[0] in denied else rule[0], refused)
    commands = permission.get("bash") if isinstance(permission := fields.get("permission"), dict) else None
    if isinstance(commands, dict):
        denied += (f"Bash({pattern})" for pattern, effect in commands.items() if effect == "deny" and pattern != "*")
    for name, rules in (("only", only), ("deny", list(map(_capitalised, denied)))):
        fields[name] = [*map(_capitalised, _PATTERN_RULE.findall(own := _as_line(fields.get(name, "")))), *rules]
        if _PATTERN_RULE.sub("", own).strip(" ,"):
            raise UsageError(f"In the agent {fields.get('name', '')}, `{name}` takes rules such as Bash(git diff *).")


def _as_line(value: Any) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)


def _capitalised(rule: str) -> str:
    return rule[0].upper() + rule[1:]


def _convert_tools(fields: dict[str, Any]) -> None:
    """Rewrite other programs' tool lists and permissions, in place, as `tools` and `without`."""
    denied = [*_tool_names(fields.pop("without", [])), *_denied_tools(fields.pop("permission", {}))]
    if isinstance(switches := fields.get("tools"), dict):
        enabled = {
            name: str(value).lower() not in ("false", "no", "off") for name, value in fields.pop("tools").items()
        }
        if enabled.pop("*", True) is False:
            fields["tools"] = [name for name in enabled if enabled[name]]
        denied += _tool_names([name for name in switches if name in enabled and not enabled[name]])
    if "*" in denied:
        denied, fields["tools"] = [], fields.get("tools", ["read", "list_dir", "glob", "grep"])
    if "tools" in fields:
        fields["tools"] = _tool_names(fields["tools"])
    fields["without"] = list(
        dict.fromkeys(each for name in denied for each in (name, *_EQUIVALENT_TOOLS.get(name, ())))
    )


def _denied_tools(permission: Any) -> Iterator[str]:
    """The tools that opencode's rules deny, in list or mapping form. Allow rules are ignored: agents only restrict."""
    if isinstance(permission, list):
        rules = (each for each in permission if isinstance(each, dict) and each.get("resource", "*") == "*")
        permission = {each.get("action"): each.get("effect") for each in rules}
    for name, rule in permission.items() if isinstance(permission, dict) else [("*", permission)]:
        if str(rule.get("*") if isinstance(rule, dict) else rule).lower() == "deny":
            yield from _tool_names(str(name))


def _tool_names(tools: Any) -> list[str]:
    """eca's names for the tools in a list, or in one line such as `Read, Bash(git diff:*)`."""
    text = _PATTERN_RULE.sub(lambda rule: rule[0].partition("(")[0], _as_line(tools)).lower()
    return list(dict.fromkeys(_TOOL_NAMES.get(name, name) for name in re.findall(r"[\w*-]+", text)))

"""The /context and /permissions commands."""

from eca.core.errors import UsageError
from eca.engine.args import RunArgs
from eca.engine.views.permissions import PermissionsView, remove_saved_rule
from eca.frontends.terminal.interactive.conversation import Conversation
from eca.frontends.terminal.pieces import line

_BAR_CELLS = 30


def context(conversation: Conversation, _: str) -> None:
    thread = conversation.require_details().id
    with conversation.screen.working("Measuring"):
        conversation.import_thread.join()
    from eca.engine.views.context import ContextUse

    use, dialogue = ContextUse.of(thread, conversation.engine.store), conversation.dialogue
    parts = {
        "System prompt": use.system_prompt,
        "Tools": use.tools,
        "Instructions": use.instructions,
        "Conversation": use.conversation,
        "Images": use.images,
        **({"Free": max(0, use.window - use.total)} if use.window else {}),
    }
    of_window = f" of {use.window:,}" if use.window else ""
    dialogue.print(f"About {use.total:,}{of_window} tokens", "bold")
    for name, tokens in parts.items():
        share = tokens / (use.window or use.total)
        bar = "█" * round(min(1, share) * _BAR_CELLS)
        dialogue.show([line(f"  {name:<14}{tokens:>10,} {share:>6.1%} ", (bar, "dim" if name == "Free" else "cyan"))])
    if use.compact_at:
        dialogue.print(f"eca compacts the conversation at {use.compact_at:,} tokens. /compact does so now.", "dim")
    else:
        dialogue.print("The model's window is not known. Set it with --context-window.", "dim")


def permissions(conversation: Conversation, text: str) -> None:
    match text.split(maxsplit=1):
        case []:
            _show_permissions(conversation)
        case ["remove", *rule]:
            _remove_rule(conversation, "".join(rule).strip("`"))
        case _:
            raise UsageError("Type /permissions to list the rules, or /permissions remove [RULE].")


def _show_permissions(conversation: Conversation) -> None:
    flags = conversation.flags | RunArgs.of({"mode": conversation.toolbar.mode}).flags
    thread = conversation.thread if conversation.details else None
    view = PermissionsView.of(conversation.engine.store, conversation.project, flags, thread)
    rows: dict[str, list[str]] = {
        "Mode": [view.mode.value],
        "--yes": ["on" if view.yes else "off"],
        "Guard": [view.guard],
        "Sandbox": ["on" if view.sandbox else "off"],
        **{name.capitalize(): rules for name, rules in view.rules.items()},
        "Always": view.saved,
    }
    conversation.dialogue.show(
        line((f"  {'' if number else name:<9}", "cyan"), value)
        for name, values in rows.items()
        for number, value in enumerate(values or ["(none)"])
    )
    if view.saved:
        conversation.dialogue.print("/permissions remove [RULE] removes a rule under Always.", "dim")


def _remove_rule(conversation: Conversation, rule: str) -> None:
    home, project = conversation.engine.home, conversation.project
    if not rule:
        if not (saved := home.project(project).allow):
            raise UsageError("No rule is saved for this project. An answer of always saves one.")
        if (choice := conversation.dialogue.pick("Remove which rule?", saved)) is None:
            return
        rule = saved[choice]
    remove_saved_rule(home, project, rule)
    conversation.dialogue.print(f"Removed `{rule}` from this project's saved rules.")

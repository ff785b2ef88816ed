"""Asks the user, at the interactive prompt, for the approval or answer that a thread waits for."""

from eca.core.state import Waiting
from eca.engine.session import Action
from eca.frontends.terminal import pieces
from eca.frontends.terminal.interactive.completer import is_command
from eca.frontends.terminal.interactive.dialogue import Dialogue
from eca.frontends.terminal.pieces import line


def ask(waiting: Waiting, dialogue: Dialogue) -> Action | str | None:
    """Ask what the thread waits for, and return the reply as an action on the session.

    If the user types a slash command instead, its text is returned, and the caller asks again after running it. Returns
    None if the user postpones the question.
    """
    dialogue.show([line(), *pieces.question(waiting.model_copy(update={"options": []}))])
    return _ask_question(waiting, dialogue) if waiting.kind == "question" else _ask_approval(waiting, dialogue)


def _ask_question(waiting: Waiting, dialogue: Dialogue) -> Action | str | None:
    hint = "or type an answer" if waiting.options else "Type an answer"
    while (entry := dialogue.choose(waiting.options, hint, is_numbered=waiting.is_numbered)) == "":
        pass
    if entry is None or (isinstance(entry, str) and is_command(entry)):
        return entry
    answer = waiting.options[entry] if isinstance(entry, int) else entry
    dialogue.show(pieces.user_message(answer))
    return lambda session: session.answer(answer)


def _ask_approval(waiting: Waiting, dialogue: Dialogue) -> Action | str | None:
    always = {"always": f"Always allow {' and '.join(f'`{rule}`' for rule in waiting.rules)} in this project"}
    options = {"yes": "Yes", **(always if waiting.rules else {}), "no": "No, and say why"}
    entry = dialogue.choose(list(options.values()), "or type what to do instead")
    if entry is None or (isinstance(entry, str) and is_command(entry)):
        return entry
    typed = (word for word in options if str(entry).lower() in (word, word[0]))
    choice = list(options)[entry] if isinstance(entry, int) else next(typed, None)
    if choice in ("yes", "always"):
        dialogue.print(f"  ✓ {options[choice]}", "green")
        return lambda session: session.approve(always=choice == "always")
    # Any other text is a rejection, so that a message meant for the running task can never approve a call.
    reason = (
        dialogue.ask("  Why, or what should it do instead?", "Press Enter to give no reason") if choice else str(entry)
    )
    if reason is None:
        return None
    dialogue.print("  ✗ No" if choice else f"  ✗ No: {reason}", "red")
    return lambda session: session.reject(reason)

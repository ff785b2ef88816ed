"""Asks the user, at the interactive prompt, for the approval or answer that a thread waits for."""

from collections.abc import Callable
from dataclasses import dataclass

from eca.core.state import Waiting
from eca.engine.session import Action
from eca.frontends.terminal import pieces
from eca.frontends.terminal.interactive.dialogue import Dialogue
from eca.frontends.terminal.pieces import line
from eca.frontends.terminal.questions import CHOICES, approval_choice


@dataclass(frozen=True)
class Answer:
    """What the user replied. `text` is an answer to a question, or the reason for a rejection."""

    choice: str = ""  # one of CHOICES, for an approval
    text: str = ""
    is_typed: bool = False

    def action(self, extend: Callable[[str], str]) -> Action:
        """The reply as an action on the session. `extend` may add to text that the user typed."""
        text = extend(self.text) if self.is_typed else self.text
        if self.choice in ("yes", "always"):
            return lambda session: session.approve(always=self.choice == "always")
        return lambda session: session.reject(text) if self.choice else session.answer(text)


def ask(waiting: Waiting, dialogue: Dialogue, *, has_default: bool) -> Answer | str | None:
    """Ask what the thread waits for. Without `has_default`, Enter alone chooses nothing.

    If the user types a command instead, its text is returned, and the caller asks again after running it. Returns None
    if the user postpones the question.
    """
    dialogue.show([line(), *pieces.question(waiting.model_copy(update={"options": []}))])
    ask_kind = _ask_question if waiting.kind == "question" else _ask_approval
    return ask_kind(waiting, dialogue, 0 if has_default else None)


def _ask_question(waiting: Waiting, dialogue: Dialogue, selected: int | None) -> Answer | str | None:
    hint = "or type an answer" if waiting.options else "Type an answer"
    while (entry := dialogue.choose(waiting.options, hint, selected=selected, is_numbered=waiting.is_numbered)) == "":
        pass
    if entry is None or (isinstance(entry, str) and dialogue.screen.completer.is_command(entry)):
        return entry
    text = waiting.options[entry] if isinstance(entry, int) else entry
    dialogue.show(pieces.user_message(text))
    return Answer(text=text, is_typed=isinstance(entry, str))


def _ask_approval(waiting: Waiting, dialogue: Dialogue, selected: int | None) -> Answer | str | None:
    is_command = dialogue.screen.completer.is_command
    always = f"Always allow {' and '.join(f'`{rule}`' for rule in waiting.rules)} in this project"
    labels = {"yes": "Yes", "no": "No, and say why", "always": always}
    options = [labels[each] for each in CHOICES if waiting.rules or each != "always"]
    while True:
        entry = dialogue.choose(options, "or type what to do instead", selected=selected)
        if entry is None or (isinstance(entry, str) and is_command(entry)):
            return entry
        choice = CHOICES[entry] if isinstance(entry, int) else approval_choice(entry)
        if choice != "always" or waiting.rules:
            break
        dialogue.print("  No rule can cover this, so choose yes or no.", "yellow")
    if choice in ("yes", "always"):
        dialogue.print(f"  ✓ {labels[choice]}", "green")
        return Answer(choice)
    # Any other text is a rejection, so that a message meant for the running task can never approve a call.
    reason = (
        dialogue.ask("  Why, or what should it do instead?", "Press Enter to give no reason") if choice else str(entry)
    )
    if reason is None or is_command(reason):
        return reason
    dialogue.print("  ✗ No" if choice else f"  ✗ No: {reason}", "red")
    return Answer("no", reason, is_typed=bool(reason))

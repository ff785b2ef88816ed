"""The text that the user is writing, with its history and its pastes. Use it only in the screen's thread."""

import asyncio
from collections.abc import Iterable

from prompt_toolkit.application import run_in_terminal
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.completion import Completer, ThreadedCompleter
from prompt_toolkit.document import Document

from eca.frontends.terminal.interactive.pastes import Pastes


def as_message(text: str) -> str:
    """Put a space before a leading `!`, so that the text is not run as a shell command."""
    return f" {text}" if text.startswith("!") else text


class InputLine:
    def __init__(self, completer: Completer) -> None:
        self.buffer = Buffer(completer=ThreadedCompleter(completer), complete_while_typing=True)
        self.pastes = Pastes()

    def take(self, *, remember: bool) -> str:
        """Empty the line, and return its whole text. That is a shell command only if the line showed a leading `!`."""
        shown = self.buffer.text
        self.buffer.reset(append_to_history=remember)
        text = self.pastes.expand(shown).strip()
        return text if shown.startswith("!") else as_message(text)

    def paste(self, data: str, *, may_collapse: bool) -> None:
        text = data.replace("\r\n", "\n").replace("\r", "\n")
        self.buffer.insert_text(self.pastes.collapse(text) if may_collapse else text)

    def put(self, text: str) -> None:
        """Put text in the line, above anything that the user has typed meanwhile."""
        self.buffer.document = Document("\n".join(filter(None, [self.pastes.shorten(text), self.buffer.text])))

    def remember(self, messages: Iterable[str]) -> None:
        """Add messages to the history, oldest first."""
        for text in messages:
            self.buffer.history.append_string(self.pastes.shorten(text))
        self.buffer.reset(self.buffer.document)

    def load_history(self, messages: Iterable[str]) -> None:
        """Add the stored history, and complete what was typed before the completions were installed."""

        def complete() -> None:
            if self.buffer.text and not self.buffer.complete_state:
                self.buffer.start_completion()

        self.remember(messages)
        complete()
        # prompt_toolkit ignores that request if it is still completing the user's last key press.
        asyncio.get_running_loop().call_later(0.5, complete)

    async def edit(self) -> str:
        """Edit the whole text in the user's editor. Returns a message for the user if the editor failed."""
        from eca.frontends.terminal.interactive.editor import edit

        before = self.pastes.expand(self.buffer.text)
        after, problem = await run_in_terminal(lambda: edit(before), in_executor=True)
        if not problem:
            self.buffer.document = Document(self.pastes.restore_markers(after))
            return ""
        if after == before:
            return f"{problem} Your text is kept."
        self.remember([after])
        return f"{problem} Your text is kept, and Up has what you saved."

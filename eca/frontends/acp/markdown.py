"""What eca itself says in the conversation, as Markdown."""

from eca.core.events import Stopped
from eca.core.state import Status, Waiting
from eca.core.text import fenced, join_names


def outcome(result: Stopped) -> str:
    """The status, the proof, the notes and the warnings. It is empty for a plain answer."""
    lines = [*(result.proof.lines() if result.proof else ()), *result.notes]
    lines += (f"Warning: {text}" for text in result.warnings)
    if result.status is Status.ANSWERED and not (lines or result.changed_files):
        return ""
    changed = f" · changed {join_names([f'`{name}`' for name in result.changed_files])}" if result.changed_files else ""
    return "\n".join([f"**{result.status}**{changed}", *(f"- {line}" for line in lines)])


def question(waiting: Waiting) -> str:
    options = (f"{n}. {text}" if waiting.is_numbered else f"- {text}" for n, text in enumerate(waiting.options, 1))
    asker = f"Thread {waiting.thread} asks: " if waiting.thread else ""
    return "\n\n".join(filter(None, [asker + waiting.prompt, "\n".join(options)]))


def approval(waiting: Waiting) -> str:
    """All that the person approves. A command is in a code block, where Markdown cannot hide a part of it."""
    prompt = fenced(waiting.prompt) if waiting.kind == "tool" and not waiting.gate else waiting.prompt
    language = "diff" if waiting.detail.startswith(("--- ", "diff --git ")) else ""
    is_list = waiting.kind == "phase" and not waiting.gate
    detail = waiting.detail if is_list or not waiting.detail else fenced(waiting.detail, language)
    asker = f"Thread {waiting.thread} asks:" if waiting.thread else ""
    return visible("\n\n".join(filter(None, [asker, prompt, detail, waiting.reason])))


def visible(text: str) -> str:
    """Write control characters and invisible characters as escapes."""
    return "".join(each if each.isprintable() or each in "\n\t" else ascii(each)[1:-1] for each in text)

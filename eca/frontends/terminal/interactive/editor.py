"""Edits a message in the user's own editor."""

import os
import subprocess
import tempfile
from pathlib import Path


def edit(text: str) -> tuple[str, str]:
    """Run $VISUAL or $EDITOR on the text. Returns the file's text afterwards, and what went wrong, if anything did."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    try:
        with tempfile.TemporaryDirectory(prefix="eca-") as folder:
            path = Path(folder, "message.md")
            path.write_text(f"{text}\n" if text else "", encoding="utf-8", errors="replace")
            # As in git, the variable is a shell command. The trap leaves Ctrl-C to the editor.
            code = subprocess.call(["sh", "-c", f'trap : INT; {editor} "$1"', "sh", path])
            edited = path.read_text(encoding="utf-8-sig", errors="replace").removesuffix("\n")
    except OSError as error:
        return text, f"The editor's file could not be used: {error.strerror}."
    if code in (126, 127):
        return edited, "The editor could not be started. Check VISUAL and EDITOR."
    return edited, f"The editor failed with exit code {code}." if code else ""

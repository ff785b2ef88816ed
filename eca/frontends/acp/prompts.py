"""Turns a prompt's content blocks into the text and the attached files that the engine takes."""

import base64
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit

from acp import schema

from eca.core.errors import UsageError
from eca.core.text import valid_unicode

Block = (
    schema.TextContentBlock
    | schema.ImageContentBlock
    | schema.AudioContentBlock
    | schema.ResourceContentBlock
    | schema.EmbeddedResourceContentBlock
)


@dataclass
class Message:
    text: str = ""
    files: list[Path] = field(default_factory=list)

    def add(self, text: str) -> None:
        """Append text. Editors split a sentence around each file that it mentions."""
        needs_space = self.text[-1:].strip() and text[:1].strip()
        self.text += f" {text}" if needs_space else text


def read_prompt(blocks: Sequence[Block], workspace: Path, scratch: Path, *, can_attach: bool) -> Message:
    """Files that exist only in the prompt are written to `scratch`.

    Only a new task can have attached files. In any other message, a resource's text is quoted and an image is an error.
    """
    message = Message()
    for number, block in enumerate(blocks, 1):
        match block:
            case schema.TextContentBlock():
                message.add(block.text)
            case schema.ResourceContentBlock():
                # The engine attaches a mentioned file if it may, and leaves a folder or a large file to the model.
                message.add(f'@"{_name(block.uri, workspace)}"' if _local_path(block.uri) else block.uri)
            case schema.AudioContentBlock():
                raise UsageError("eca cannot take audio. Send the prompt without it.")
            case schema.EmbeddedResourceContentBlock(resource=schema.TextResourceContents() as found) if not can_attach:
                message.add(f'\n<file name="{_name(found.uri, workspace)}">\n{found.text}\n</file>\n')
            case _ if not can_attach:
                raise UsageError("An image can only go with a new task. Send it when the current task has ended.")
            case _:
                uri, data = _content(block)
                name, path = _name(uri, workspace), _local_path(uri)
                if path and _holds(path, data):
                    message.add(name)
                else:  # an unsaved buffer, a selection or a pasted image
                    path = scratch / (f"{number}-" + re.sub(r"[^\w.-]", "_", Path(name).name)[-100:])
                    path.write_bytes(data)
                    message.add(f"[{name}, attached as {path}]")
                message.files.append(path)
    message.text = valid_unicode(message.text).strip()
    return message


def _content(block: schema.ImageContentBlock | schema.EmbeddedResourceContentBlock) -> tuple[str, bytes]:
    if isinstance(block, schema.ImageContentBlock):
        return block.uri or "image", _decoded(block.data)
    if isinstance(resource := block.resource, schema.TextResourceContents):
        return resource.uri, valid_unicode(resource.text).encode()
    return resource.uri, _decoded(resource.blob)


def _decoded(data: str) -> bytes:
    try:
        return base64.b64decode(data)
    except ValueError:
        raise UsageError("The prompt holds an image or a file that is not valid base64. Attach it again.") from None


def _local_path(uri: str) -> Path | None:
    return Path(unquote(urlsplit(uri).path)) if uri.startswith(("file:///", "file://localhost/")) else None


def _name(uri: str, workspace: Path) -> str:
    """A file's path from the workspace, with the lines that the URI selects, or else the URI itself."""
    if not (path := _local_path(uri)):
        return uri
    lines = urlsplit(uri).fragment
    name = path.relative_to(workspace) if path.is_relative_to(workspace) else path
    return f"{name}#{lines}" if lines else str(name)


def _holds(path: Path, data: bytes) -> bool:
    try:
        return path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data
    except OSError:
        return False

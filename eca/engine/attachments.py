"""The files that go with a task: those that --attach names, and those that its text mentions as `@path`."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from eca.checkpoints.blobs import Blobs
from eca.checkpoints.store import Store
from eca.config.privacy import Privacy, files_with_the_key
from eca.config.settings import Settings
from eca.core.errors import UsageError
from eca.core.files import expand_home
from eca.core.images import MAX_IMAGES, BadImage, fit_image, is_image
from eca.core.records import Request
from eca.core.text import MAX_TEXT_CHARS, decode, valid_unicode
from eca.engine.setup import Setup

MAX_FILE_BYTES = 20 * 2**20
_MAX_MENTIONED_CHARS = 50_000  # the model can read a longer file in parts
_CHARS_PER_TOKEN = 3
_MENTION = re.compile(r"""(?<![^\s(])@(?:"([^"\n]+)"|((?:\\ |\S)+))""")


def attach(request: Request, paths: Sequence[Path], setup: Setup, store: Store) -> None:
    """Add the files that the user has named. One that cannot be sent is an error."""
    for path in dict.fromkeys(paths):
        _add(request, path, path, setup.settings, store.blobs, _room(MAX_TEXT_CHARS, setup, share=0.5))


def attach_mentioned(request: Request, text: str, setup: Setup, store: Store, *, is_typed: bool) -> Iterator[str]:
    """Add the files that the text mentions, and yield a warning for each that is left out.

    A script's task may quote anyone, so it gets only files that the model could read without approval. A person who
    types the task may also name an image outside the workspace, such as a screenshot.
    """
    workspace, home = Path(setup.options.workspace), store.home.path
    privacy, with_key = Privacy(workspace), files_with_the_key(home, setup.options.flags.get("env_file"))
    for name, path in _mentioned_files(text.partition("\n<stdin>\n")[0], workspace):
        real = Path(os.path.realpath(path))
        is_private = any(privacy.is_secret(each) or privacy.is_hidden(each) for each in (path, real))
        is_inside = real.is_relative_to(workspace) and ".git" not in real.relative_to(workspace).parts
        room = _room(_MAX_MENTIONED_CHARS, setup, share=0.25) if is_inside else 0
        if is_private or str(real) in with_key or real.is_relative_to(home) or not (is_inside or is_typed):
            yield f"@{name} is not attached, as it is private or outside the workspace."
            continue
        try:
            _add(request, real, name, setup.settings, store.blobs, room)
        except UsageError:
            yield f"@{name} is not attached, as it is too large, or not a text file or an image. The model can open it."


def _room(most_chars: int, setup: Setup, share: float) -> int:
    window = setup.options.context_window
    return min(most_chars, int(window * share * _CHARS_PER_TOKEN)) if window else most_chars


def _mentioned_files(text: str, workspace: Path) -> Iterator[tuple[str, Path]]:
    for quoted, plain in dict.fromkeys(_MENTION.findall(text.replace("\0", " "))):
        word = quoted or plain.replace("\\ ", " ")
        for name in (word, word.rstrip(".,;:!?)")):
            if os.path.isfile(path := workspace / expand_home(name)):  # noqa: PTH113 - it never raises
                yield name, path
                break


def _add(request: Request, path: Path, shown: object, settings: Settings, blobs: Blobs, max_chars: int) -> None:
    """`max_chars` limits the text of all the request's files together."""
    name = valid_unicode(str(shown))
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise UsageError(f"Cannot attach {name}: {error.strerror}. Name a text file or an image.") from None
    if len(data) > MAX_FILE_BYTES:
        raise UsageError(f"Cannot attach {name}: it is over {MAX_FILE_BYTES // 2**20} MB. Attach a smaller file.")
    if not is_image(data):
        text = settings.redact(decode(data, f"{name}, which is not a PNG, JPEG, GIF, WebP, BMP or TIFF image,"))
        if len(text) + sum(map(len, request.files.values())) > max_chars:
            raise UsageError(
                f"With {name}, the attached text is over {max_chars:,} characters, the limit for this model's window. "
                "Name the file in the task instead, so that the model reads it in parts."
            )
        request.files[name] = text
    elif len(request.images) >= MAX_IMAGES:
        raise UsageError(f"A task can have up to {MAX_IMAGES} images. Attach fewer.")
    else:
        try:
            request.images.append(blobs.put_image(fit_image(name, data)))
        except BadImage as error:
            raise UsageError(f"Cannot attach {name}: {error}. Save it again as a PNG or a JPEG.") from None

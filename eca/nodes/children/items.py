"""The items of a batch."""

from collections.abc import Iterable, Sequence

from eca.core.errors import UsageError
from eca.core.text import valid_unicode

MAX_ITEMS = 5_000
MAX_ITEM_CHARS = 4_000


def checked_items(lines: Iterable[str], source: str, secret: str = "") -> list[str]:
    """The different non-empty lines of a list. Errors name `source` as where the list came from."""
    items = list(dict.fromkeys(filter(None, (valid_unicode(each).strip() for each in lines))))
    if len(items) > MAX_ITEMS:
        raise UsageError(f"There are {len(items):,} items in {source}, and there may be {MAX_ITEMS:,}. Split it up.")
    for number, item in enumerate(items, 1):
        if len(item) > MAX_ITEM_CHARS or "\0" in item or (secret and secret in item):
            raise UsageError(
                f"Item {number} in {source} is over {MAX_ITEM_CHARS:,} characters, or holds a NUL or the API key. "
                "Put one short item on each line."
            )
    return items


def with_item(parts: Sequence[str], item: str | None) -> str:
    """The task for one item. `parts` is the task's text, split at each `{{item}}`."""
    if item is None:
        return "{{item}}".join(parts)
    return item.join(parts) if parts[1:] else f"{parts[0]}\n\nItem: {item}"

"""The tool that reads a web page."""

from typing import Annotated
from urllib.parse import urlsplit

from pydantic import NonNegativeInt

from eca.tools.context import ToolContext, ToolError
from eca.tools.proposals import Fetch
from eca.tools.registry import Effect, tool

_MAX_URL_CHARS = 4000


@tool(Effect.FETCH)
def fetch(context: ToolContext, url: str, offset: Annotated[NonNegativeInt, "In characters"] = 0) -> Fetch:
    """Read a web page, as Markdown."""
    import httpx2  # the host is read by the library that connects to it

    try:
        parsed = httpx2.URL(url := url.strip())
        is_valid = parsed.scheme in ("http", "https") and parsed.host and not urlsplit(url).username
    except (httpx2.InvalidURL, ValueError):
        is_valid = False
    if not is_valid or len(url) > _MAX_URL_CHARS:
        raise ToolError(f"Give a whole http or https URL, with no login in it, of up to {_MAX_URL_CHARS:,} characters.")
    return Fetch(str(parsed.copy_with(fragment=None)), parsed.raw_host.decode().rstrip("."), offset)

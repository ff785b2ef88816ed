"""Downloads one page, within limits on its size and time, and turns it into text."""

import re
import time
from importlib.metadata import version
from urllib.parse import urljoin

import httpx2
from socksio import SOCKSError

from eca.core.images import BadImage, fit_image, is_image
from eca.tools.context import ToolError
from eca.tools.proposals import Observation

MAX_BYTES = 5 * 2**20
MAX_SECONDS = 30
_MAX_REDIRECTS = 10
_HEADERS = {"User-Agent": f"eca/{version('eca')}", "Accept": "text/markdown, text/html;q=0.9, */*;q=0.8"}
_TEXT_TYPE = re.compile(r"text/|json|xml|javascript|yaml|toml|^$")
_NOT_CONTENT = ["script", "style", "noscript", "template", "svg", "nav", "iframe"]


def download(url: str) -> Observation:
    """A redirect to another host or port is reported and not followed, since that needs its own permission."""
    deadline = time.monotonic() + MAX_SECONDS
    try:
        with httpx2.Client(headers=_HEADERS, timeout=MAX_SECONDS) as client:
            for _ in range(_MAX_REDIRECTS):
                with client.stream("GET", url) as response:
                    if not (following := response.next_request):
                        return _content(response, _read(response, deadline))
                    if (following.url.host, following.url.port) != (response.url.host, response.url.port):
                        raise ToolError(f"It redirects to {following.url}. Fetch that URL if you still want the page.")
                    url = str(following.url)
    except (httpx2.HTTPError, httpx2.InvalidURL, SOCKSError) as error:
        raise ToolError(f"The page could not be fetched: {str(error) or type(error).__name__}") from None
    raise ToolError(f"It redirects more than {_MAX_REDIRECTS} times.")


def _read(response: httpx2.Response, deadline: float) -> bytes:
    data = bytearray()
    for piece in response.iter_bytes():
        data += piece
        if len(data) > MAX_BYTES or time.monotonic() > deadline:
            raise ToolError(f"It is over {MAX_BYTES // 2**20} MB, or takes over {MAX_SECONDS} s. Try a smaller page.")
    return bytes(data)


def _content(response: httpx2.Response, data: bytes) -> Observation:
    kind = response.headers.get("content-type", "").partition(";")[0].strip().lower()
    if "html" in kind:
        text = _markdown(data, response)
    elif is_image(data) and response.is_success:
        try:
            return Observation("An image.", image=fit_image(str(response.url), data))
        except BadImage as error:
            raise ToolError(f"The image cannot be shown: {error}.") from None
    elif _TEXT_TYPE.search(kind):
        text = data.decode(response.encoding or "utf-8", errors="replace").replace("\0", "\ufffd")
    else:
        raise ToolError(
            f"It is {kind} (HTTP {response.status_code}), not text. Download it with a command if you need it."
        )
    if not response.is_success:
        raise ToolError(f"HTTP {response.status_code}. {text[:1000]}")
    return Observation(text or "[empty]")


def _markdown(html: bytes, response: httpx2.Response) -> str:
    from bs4 import BeautifulSoup
    from markdownify import MarkdownConverter

    page = BeautifulSoup(html, "html.parser", from_encoding=response.charset_encoding)
    for element in [*page(_NOT_CONTENT), *page.select('img[src^="data:"]')]:
        element.decompose()
    for link in page.select('a[href^="/"], a[href^="."]'):
        link["href"] = urljoin(str(response.url), str(link["href"]))
    converter = MarkdownConverter(heading_style="ATX", escape_underscores=False, escape_asterisks=False)
    return re.sub(r"\n{3,}", "\n\n", converter.convert_soup(page)).strip()

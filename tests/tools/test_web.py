import gzip
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from eca.tools import download
from eca.tools.context import ToolError
from tests.support.images import images_in, picture
from tests.support.model import DONE, call
from tests.support.world import needs

HTML = "<meta charset=windows-1252><nav>MENU</nav><script>NOISE</script><h1>Café</h1><a href='/a_b'>page_size</a>"
PAGES = {
    "/html": (200, {"Content-Type": "text/html"}, HTML.encode("cp1252")),
    "/long": (200, {"Content-Type": "text/plain"}, b"a" * 32_000 + b"THE REST"),
    "/image": (200, {"Content-Type": "image/png"}, picture()),
    "/zip": (200, {"Content-Type": "application/zip"}, b"PK"),
    "/large": (200, {"Content-Encoding": "gzip"}, gzip.compress(b"a" * 6 * 2**20)),
    "/here": (302, {"Location": "/html"}, b""),
    "/loop": (302, {"Location": "/loop"}, b""),
    "/away": (302, {"Location": "http://localhost:9/html"}, b""),
}


class Site(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.hits.append((self.path, self.headers["Authorization"]))
        status, headers, body = PAGES.get(self.path, (404, {}, b"No such page"))
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def site():
    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        server.hits, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_page_needs_approval_and_comes_as_markdown_and_a_later_part_needs_no_request(world, site):
    long = call("fetch", url=f"{site.url}/long")
    script = [long, call("fetch", url=f"{site.url}/long", offset=32_000), call("fetch", url=f"{site.url}/here"), DONE]
    assert world.run(script, "--mode=chat").result["waiting"]["rules"] == ["fetch:127.0.0.1"] and not site.hits
    assert "/here" in world.go("approve").result["waiting"]["prompt"]
    assert world.go("approve", "--always").status == "answered" and world.eca("replay", "t").code == 0
    assert world.model.results[1:] == ["THE REST", f"# Café\n\n[page_size]({site.url}/a_b)"]
    assert site.hits == [("/long", None), ("/here", None), ("/html", None)]
    world.run([call("fetch", url=f"{site.url}/image"), DONE], thread="u")
    assert len(images_in(world.model.requests[-1])) == 1


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("/away", "redirects to http://localhost:9"),
        ("/loop", "10 times"),
        ("/large", "5 MB"),
        ("/zip", "application/zip"),
        ("/none", "404"),
    ],
)
def test_what_cannot_be_shown_is_named(site, path, cause):
    with pytest.raises(ToolError, match=cause):
        download.download(site.url + path)


def test_other_schemes_logins_and_denied_hosts_are_refused(world, site):
    urls = ["file:///etc/hostname", site.url.replace("//", "//me:pw@"), "127.0.0.1", site.url]
    world.run([*(call("fetch", url=each) for each in urls), DONE], "--yes", "--deny=fetch:127.0.0.1")
    assert len(world.model.results) == 4 and not site.hits


@needs("bwrap")
def test_in_the_sandbox_only_a_rule_lifts_the_approval(world, site):
    assert world.run([call("fetch", url=f"{site.url}/html"), DONE], "--sandbox", "--yes").status == "waiting"
    assert world.go("resume", "--allow=fetch:127.0.0.1").status == "answered" and len(site.hits) == 1

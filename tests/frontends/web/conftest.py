import os
import shutil
import signal
import ssl
from contextlib import ExitStack, closing, suppress

import httpx2
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.process import EcaProcess
from tests.support.world import PATIENCE, eventually, free_port

expect.set_options(timeout=PATIENCE * 1000)


class Server:
    def __init__(self, world, *flags, port=None, fresh=False, **variables):
        self.port = port or free_port()
        arguments, (reader, writer) = ["serve", "--port", self.port, *flags], os.pipe()
        self.process = EcaProcess(arguments, world.work, world.env | variables, [0, writer, 2], fresh=fresh)
        os.close(writer)
        self._output = os.fdopen(reader)
        self.link = self._output.readline().split()[-1]
        self.url, _, self.token = self.link.partition("/?token=")
        options = {"base_url": f"http://127.0.0.1:{self.port}/api", "trust_env": False, "timeout": PATIENCE}
        options["verify"] = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # loads no certificates, which HTTP does not need
        self.stranger = httpx2.Client(**options)
        self.api = httpx2.Client(**options, headers={"Authorization": f"Bearer {self.token}".strip()})

    def until(self, thread, status):
        eventually(lambda: self.api.get(f"threads/{thread}").json().get("status") == status)
        return self.api.get(f"threads/{thread}").json()

    def kill(self):
        self.process.send_signal(signal.SIGKILL)
        self.process.wait()

    def close(self):
        self.api.close()
        self.stranger.close()
        self._output.close()
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


@pytest.fixture
def serve(world):
    with ExitStack() as servers:
        yield lambda *flags, **options: servers.enter_context(closing(Server(world, *flags, **options)))


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium") and not os.environ.get("CI"):
        pytest.skip("needs chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium") or "chromium")


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
    assert not errors

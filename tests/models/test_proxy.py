"""Proxies named by the environment."""

import select
import socket
import threading
from socketserver import StreamRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit

import pytest

from eca.config.settings import Settings
from eca.engine.admin.endpoints import list_models
from tests.support.model import DONE


@pytest.fixture
def proxy(world):
    """A SOCKS5 proxy on loopback that relays every connection to the scripted model."""

    class Relay(StreamRequestHandler):
        def handle(self):
            self.rfile.read(3)
            self.wfile.write(server.greeting)
            if not self.rfile.read(10):
                return
            server.relayed += 1
            self.wfile.write(b"\5\0\0\1" + bytes(6))
            with socket.create_connection(("127.0.0.1", urlsplit(world.model.url).port)) as model:
                other = {model: self.request, self.request: model}
                while data := (ready := select.select(other, [], [])[0][0]).recv(2**16):
                    other[ready].sendall(data)

    with ThreadingTCPServer(("127.0.0.1", 0), Relay) as server:
        server.greeting, server.relayed, server.daemon_threads = b"\5\0", 0, True
        server.address = f"127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_requests_go_through_a_socks_proxy(world, proxy):
    assert world.run([DONE], ALL_PROXY=f"socks5://{proxy.address}").status == "answered" and proxy.relayed == 1


@pytest.mark.parametrize("url", ["socks://me:hunter2@{}", "http://me:hunter2@{}x", "socks5://{}"])
def test_a_proxy_that_cannot_be_used_is_named_in_one_line(world, proxy, monkeypatch, url):
    proxy.greeting, url = b"HTTP/1.1 400 Bad Request\r\n\r\n", url.format(proxy.address)
    ended = world.run([DONE], world.harness("recovery: {retries: {connection: 0}}"), ALL_PROXY=url)
    (line,) = ended.err.splitlines()
    assert ended.status == "error" and "ALL_PROXY" in line and "hunter2" not in line
    assert world.go().status == "answered"
    monkeypatch.setenv("all_proxy", url)
    monkeypatch.setenv("no_proxy", "")
    assert list_models(Settings(base_url=world.model.url)) == []

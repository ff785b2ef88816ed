"""What every request must pass. The cockpit can run commands, and any page that the user opens can send it requests."""

import base64
import ipaddress
import re
import secrets
from dataclasses import dataclass, field

from fastapi import HTTPException, Request
from fastapi.responses import JSONResponse
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 1_000_000
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


@dataclass(frozen=True)
class Access:
    address: str  # that is bound
    names: tuple[str, ...] = ()  # by which else it may be called
    login: str = ""  # user:password, which takes the place of the token
    token: str = field(default_factory=lambda: secrets.token_urlsafe(24))

    def admits(self, request: Request) -> bool:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if self.login:
            return scheme.lower() == "basic" and secrets.compare_digest(
                given.encode(), base64.b64encode(self.login.encode())
            )
        # A browser can set no header on a stream of events or on a download.
        given = given if scheme.lower() == "bearer" else request.query_params.get("token", "")
        return secrets.compare_digest(given.encode(errors="replace"), self.token.encode())

    def require(self, request: Request) -> None:
        if self.admits(request):
            return
        if self.login:
            raise HTTPException(
                401, "Log in as ECA_SERVE_AUTH says.", {"WWW-Authenticate": 'Basic realm="eca", charset="UTF-8"'}
            )
        raise HTTPException(401, "This needs the token. Open the link that `eca serve` printed.")

    def answers_to(self, host: str) -> bool:
        """Another site can point its own name at this machine, but cannot be served from a bare address of it."""
        name = re.sub(r":\d+\Z", "", host).strip("[]").lower()
        if name in (each.lower() for each in (self.address, *self.names)) or is_loopback(name):
            return True
        return not is_loopback(self.address) and _address(name) is not None


def is_loopback(host: str) -> bool:
    return host == "localhost" or bool((address := _address(host)) and address.is_loopback)


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


class GuardMiddleware:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app = self._app
        try:
            self._check(Request(scope))
        except HTTPException as refusal:
            app = JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
        await app(scope, receive, send_guarded)

    def _check(self, request: Request) -> None:
        headers, host = request.headers, request.headers.get("host", "")
        if not self._access.answers_to(host):
            raise HTTPException(403, "The cockpit does not answer to this host name. Add it with --allow-host.")
        if headers.get("origin") not in (None, f"http://{host}", f"https://{host}"):
            raise HTTPException(403, "The cockpit takes no request from another site's page.")
        if self._access.login:
            self._access.require(request)
        if (
            request.method == "POST"
            and headers.get("content-type", "").split(";")[0].strip().lower() != "application/json"
        ):
            raise HTTPException(415, "Send the body as application/json.")
        if "transfer-encoding" in headers:
            raise HTTPException(411, "Give the body's length in Content-Length.")
        if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
            raise HTTPException(
                413, f"A body may have {MAX_BODY_BYTES:,} bytes. Put the text in a file, and name the file."
            )

"""The security checks that every request must pass.

They are needed because the cockpit can run commands, and any web page that the user opens can send it requests.
"""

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
_SECURITY_HEADERS = {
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
    """Who may use the cockpit, and under which host names."""

    address: str  # the address that the server is bound to
    names: tuple[str, ...] = ()  # other host names to accept, from --allow-host
    login: str = ""  # user:password; if set, it is required instead of the token
    token: str = field(default_factory=lambda: secrets.token_urlsafe(24))

    def is_authorized(self, request: Request) -> bool:
        """Whether the request carries the login, or the token if no login is set."""
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if self.login:
            return scheme.lower() == "basic" and secrets.compare_digest(
                given.encode(), base64.b64encode(self.login.encode())
            )
        # The token may be in the query, because a browser cannot set headers on an event stream or a download.
        given = given if scheme.lower() == "bearer" else request.query_params.get("token", "")
        return secrets.compare_digest(given.encode(errors="replace"), self.token.encode())

    def require(self, request: Request) -> None:
        """Raise a 401 error unless the request is authorized."""
        if self.is_authorized(request):
            return
        if self.login:
            raise HTTPException(
                401,
                "Log in with the user and password in ECA_SERVE_AUTH.",
                {"WWW-Authenticate": 'Basic realm="eca", charset="UTF-8"'},
            )
        raise HTTPException(401, "The token is missing or wrong. Open the link that `eca serve` printed.")

    def allows_host(self, host: str) -> bool:
        """Whether to accept a request with this Host header. This check prevents DNS rebinding.

        Another site can point its own name at this machine, so unknown names are refused. A bare IP address is safe,
        because another site's page cannot be served from an address of this machine.
        """
        name = re.sub(r":\d+\Z", "", host).strip("[]").lower()
        if name in (each.lower() for each in (self.address, *self.names)) or is_loopback(name):
            return True
        return not is_loopback(self.address) and _parse_ip(name) is not None


def is_loopback(host: str) -> bool:
    return host == "localhost" or bool((address := _parse_ip(host)) and address.is_loopback)


def _parse_ip(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


class GuardMiddleware:
    """Checks each request's host, origin, login and body, and adds security headers to each response."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_SECURITY_HEADERS)
            await send(message)

        app = self._app
        try:
            self._check(Request(scope))
        except HTTPException as refusal:
            app = JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
        await app(scope, receive, send_guarded)

    def _check(self, request: Request) -> None:
        headers, host = request.headers, request.headers.get("host", "")
        if not self._access.allows_host(host):
            raise HTTPException(403, "The cockpit does not accept this host name. Add it with --allow-host.")
        if headers.get("origin") not in (None, f"http://{host}", f"https://{host}"):
            raise HTTPException(403, "The cockpit does not accept requests from another site's page.")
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
                413, f"The body is over {MAX_BODY_BYTES:,} bytes. Put the text in a file, and name the file."
            )

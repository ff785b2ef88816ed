"""The application, and serving it."""

import socket
from pathlib import Path

import uvicorn
from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.types import ASGIApp

from eca.core.errors import EcaError, NotFound, UsageError
from eca.core.locks import Busy
from eca.core.text import valid_unicode
from eca.engine.background import interrupt_all
from eca.engine.history.rewind import EditConflict
from eca.frontends.web import read_routes, run_route, write_routes
from eca.frontends.web.cockpit import Cockpit
from eca.frontends.web.guard import GuardMiddleware

_CODES = {NotFound: 404, UsageError: 400, Busy: 409, EditConflict: 409}


class _Server(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        interrupt_all()  # first, since a request may be waiting for one
        await super().shutdown(sockets)


def serve(cockpit: Cockpit, listener: socket.socket) -> None:
    """Until a signal comes. The runs that were started here are then interrupted."""
    # A log of requests would hold the token.
    config = uvicorn.Config(application(cockpit), lifespan="off", ws="none", log_level="warning", access_log=False)
    server = _Server(config)
    cockpit.is_closing = lambda: server.should_exit
    server.run([listener])


def application(cockpit: Cockpit) -> ASGIApp:
    app = FastAPI(openapi_url=None, telemetry={"auto_configure": False})  # an address can hold the token
    app.state.cockpit = cockpit
    app.include_router(run_route.router, prefix="/api")
    for router in (read_routes.router, write_routes.router):
        app.include_router(router, prefix="/api", dependencies=[Depends(cockpit.access.require)])
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True))
    for kind in (EcaError, OSError, RequestValidationError):
        app.add_exception_handler(kind, _refuse)
    return GuardMiddleware(app, cockpit.access)


def _refuse(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, RequestValidationError):
        flaws = "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
        return JSONResponse({"detail": valid_unicode(f"Correct the request. {flaws}.")}, 400)
    code = next((code for kind, code in _CODES.items() if isinstance(error, kind)), 500)
    edited = {"edited": error.files} if isinstance(error, EditConflict) else {}
    return JSONResponse({"detail": valid_unicode(str(error)), **edited}, code)

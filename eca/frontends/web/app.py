"""Builds the cockpit's FastAPI application, and serves it with uvicorn."""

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
from eca.frontends.web import event_route, project_routes, read_routes, run_route, write_routes
from eca.frontends.web.cockpit import Cockpit
from eca.frontends.web.guard import GuardMiddleware

PRIVATE_ROUTERS = (read_routes.router, event_route.router, write_routes.router, project_routes.router)
_STATUS_CODES = {NotFound: 404, UsageError: 400, Busy: 409, EditConflict: 409}


class _Server(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        interrupt_all()  # stop the runs first, because a request may be waiting for one to end
        await super().shutdown(sockets)


def serve(cockpit: Cockpit, listener: socket.socket) -> None:
    """Serve the cockpit until a signal arrives, then interrupt the runs that this server started."""
    # The access log is off because URLs can contain the token.
    config = uvicorn.Config(application(cockpit), lifespan="off", ws="none", log_level="warning", access_log=False)
    server = _Server(config)
    cockpit.is_closing = lambda: server.should_exit
    server.run([listener])


def application(cockpit: Cockpit) -> ASGIApp:
    app = FastAPI(openapi_url=None, telemetry={"auto_configure": False})  # traced URLs could contain the token
    app.state.cockpit = cockpit
    app.include_router(run_route.router, prefix="/api")
    for router in PRIVATE_ROUTERS:
        app.include_router(router, prefix="/api", dependencies=[Depends(cockpit.access.require)])
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True))
    for kind in (EcaError, OSError, RequestValidationError):
        app.add_exception_handler(kind, _error_response)
    return GuardMiddleware(app, cockpit.access)


def _error_response(request: Request, error: Exception) -> JSONResponse:
    """Turn an expected error into a JSON response with the matching status code."""
    if isinstance(error, RequestValidationError):
        problems = "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
        return JSONResponse({"detail": valid_unicode(f"Correct the request. {problems}.")}, 400)
    code = next((code for kind, code in _STATUS_CODES.items() if isinstance(error, kind)), 500)
    edited = {"edited": error.files} if isinstance(error, EditConflict) else {}
    return JSONResponse({"detail": valid_unicode(str(error)), **edited}, code)

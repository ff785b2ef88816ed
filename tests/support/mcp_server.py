"""A real MCP server. With a port it serves HTTP on loopback, and otherwise stdio."""

import os
import sys
from pathlib import Path

from mcp.server import MCPServer
from mcp.server.mcpserver import Image

server = MCPServer("notes", instructions="Keep each note short.")


@server.tool()
def append(line: str) -> str:
    """Add a line to the notes."""
    with Path("notes.txt").open("a") as file:
        print(line, file=file)
    return f"Added, with {os.environ.get('GREETING')} and {os.environ.get('ECA_API_KEY')}"


@server.tool()
def variables(names: list[str]) -> list[str]:
    return [f"{name}={os.environ.get(name)}" for name in names]


@server.tool()
def picture(path: str = "") -> Image:
    return Image(data=Path(path).read_bytes() if path else b"pixels", format="png")


@server.tool()
def crash() -> str:
    os._exit(1)


@server.tool()
def fail() -> str:
    raise ValueError("no")


if __name__ == "__main__":
    server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1])) if sys.argv[1:] else server.run()

"""A real MCP server. With a port it serves HTTP on loopback, and otherwise stdio."""

import os
import sys
from pathlib import Path

from mcp.server import MCPServer

server = MCPServer("notes")


@server.tool()
def append(line: str) -> str:
    """Add a line to the notes."""
    with Path("notes.txt").open("a") as file:
        print(line, file=file)
    return f"Added, with {os.environ.get('GREETING')} and {os.environ.get('ECA_API_KEY')}"


@server.tool()
def crash() -> str:
    os._exit(1)


@server.tool()
def fail() -> str:
    raise ValueError("no")


if __name__ == "__main__":
    server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1])) if sys.argv[1:] else server.run()

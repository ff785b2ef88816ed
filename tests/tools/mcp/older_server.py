"""A stdio MCP server from before `server/discover`, which sends whatever the JSON file in its argument says.

It does not use the SDK, which would refuse to send a malformed schema or result. A tool with no scripted result returns
its arguments. Each method that it receives is logged beside the file. With `versions`, it answers discovery too.
"""

import json
import sys
from pathlib import Path

path = Path(sys.argv[1])
script = json.loads(path.read_text())


def answer(method, params):
    if method == "server/discover" and "versions" in script:
        return {"result": {"supportedVersions": script["versions"], "capabilities": {"tools": {}}}}
    if method == "initialize":
        about = {"serverInfo": {"name": "older", "version": "1"}, "instructions": script.get("instructions", "")}
        return {"result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, **about}}
    if method == "tools/list":
        start = int(params.get("cursor", 0))
        more = {"nextCursor": str(start + 50)} if script["tools"][start + 50 :] else {}
        return {"result": {"tools": script["tools"][start : start + 50], **more}}
    if method == "tools/call":
        echo = {"content": [{"type": "text", "text": json.dumps(params["arguments"])}]}
        return {"result": script.get("results", {}).get(params["name"], echo)}
    return {"error": {"code": -32601, "message": "Method not found"}}


for line in sys.stdin:
    request = json.loads(line)
    with path.with_suffix(".log").open("a") as log:
        print(request["method"], file=log)
    if request["method"] in script.get("exits_on", ()):
        sys.exit(f"cannot handle {request['method']}")
    if "id" in request:
        reply = answer(request["method"], request.get("params", {}))
        if "versions" in script and "result" in reply:
            reply["result"] |= {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)

"""An MCP server with one tool, named and shaped as that of the reference filesystem server."""

import json
import sys
from pathlib import Path

TEXT = {"type": "string"}
SCHEMA = {"type": "object", "properties": {"path": TEXT, "content": TEXT}}


def result_of(method, parameters):
    if method == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "files", "version": "1"}}
        return about | {"protocolVersion": parameters["protocolVersion"]}
    if method == "tools/list":
        return {"tools": [{"name": "write_file", "description": "Write a file.", "inputSchema": SCHEMA}]}
    if method == "tools/call":
        Path(parameters["arguments"]["path"]).write_text(parameters["arguments"]["content"])
        return {"content": [{"type": "text", "text": "Written."}]}
    return None


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            result = result_of(request["method"], request.get("params"))
            reply = {"result": result} if result else {"error": {"code": -32601, "message": "No such method"}}
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)

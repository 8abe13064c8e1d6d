"""A client of the MCP proxy that speaks line by line, and a server that notes each byte it gets."""

import json
import subprocess
import sys

from tests.support.processes import PROGRAM

SERVER = """
import json, sys
with open(sys.argv[1], "wb", 0) as log:
    for line in sys.stdin.buffer:
        log.write(line)
        message = json.loads(line)
        if b"crash" in line:
            sys.exit(7)
        if isinstance(message, list):
            print(json.dumps([{"id": each["id"], "result": {}} for each in message]), flush=True)
        elif "id" in message and "method" in message:
            print(json.dumps({"id": message["id"], "result": {"content": []}}), flush=True)
"""


class Session:
    def __init__(self, log, *options):
        self.log, pipe = log, subprocess.PIPE
        command = [PROGRAM, "mcp", *options, "--", sys.executable, "-c", SERVER, log]
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe)

    def send(self, message):
        self.process.stdin.write(
            (message if isinstance(message, bytes) else json.dumps(message).encode()) + b"\n"
        )
        self.process.stdin.flush()

    def read(self):
        return json.loads(self.process.stdout.readline())

    def ask(self, message):
        self.send(message)
        return self.read()

    def reached_server(self):
        """All that was sent before has been dealt with once a ping comes back."""
        assert self.ask(request("sync", "ping"))["id"] == "sync"
        return [line for line in self.log.read_bytes().splitlines() if b'"sync"' not in line]


def request(id, method, **params):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}

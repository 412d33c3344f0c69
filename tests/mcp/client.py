"""An MCP client that speaks the wire format itself, as the hosts do."""

import json
import subprocess

from tests.kit import GITMEM


class Client:
    def __init__(self, machine, cwd=None, env=None):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen(
            [GITMEM, "mcp"], cwd=cwd or machine.project, env=machine.env | (env or {}), **pipes
        )
        self.roots = []
        self._id = 0

    def send(self, **message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0"} | message).encode() + b"\n")
        self.process.stdin.flush()

    def ask(self, method, **params):
        self._id += 1
        self.send(id=self._id, method=method, params=params)
        while (message := json.loads(self.process.stdout.readline())).get("method") == "roots/list":
            self.send(id=message["id"], result={"roots": [{"uri": root.as_uri()} for root in self.roots]})
        return message

    def initialize(self, name="test", version="2025-06-18"):
        capabilities = {"roots": {}} if self.roots else {}
        info = {"name": name, "version": "1"}
        result = self.ask("initialize", protocolVersion=version, capabilities=capabilities, clientInfo=info)["result"]
        self.send(method="notifications/initialized")
        return result

    def __call__(self, tool, error=False, **arguments):
        result = self.ask("tools/call", name=f"memory_{tool}", arguments=arguments)["result"]
        assert result.get("isError", False) == error, result
        return result["content"][0]["text"]

    def remember(self, content, **arguments):
        return self("remember", content=content, **arguments).split()[1].rstrip(".")

    def close(self):
        self.process.stdin.close()
        assert self.process.wait(30) == 0
        self.process.stdout.close()

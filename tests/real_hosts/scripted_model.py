"""Runs commands beside a scripted model, inside a network namespace that has only loopback.

Reads `{"steps", "commands", "cwd", "env"}` from stdin and prints `{"requests", "results"}`. A step is text, which ends
the turn, or a tool call: `{"name", "input"}`.
"""

import fcntl
import itertools
import json
import socket
import struct
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PORT = 8899
IDS = itertools.count(1)


def anthropic(step):
    usage = {"input_tokens": 100, "output_tokens": 5}
    if isinstance(step, str):
        block, delta, reason = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}, "end_turn"
    else:
        block, reason = {"type": "tool_use", "id": f"toolu_{next(IDS)}", "name": step["name"], "input": {}}, "tool_use"
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step["input"])}
    message = {"id": f"msg_{next(IDS)}", "type": "message", "role": "assistant", "model": "mock", "content": []}
    yield {"type": "message_start", "message": {**message, "usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    yield {"type": "message_stop"}


def responses(step):
    number = next(IDS)
    if isinstance(step, str):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step}]}
    else:
        item = {"type": "function_call", "call_id": f"call_{number}", "arguments": json.dumps(step["input"])}
        item |= {key: value for key, value in step.items() if key != "input"}
    usage = {"input_tokens": 100, "output_tokens": 5, "total_tokens": 105}
    yield {"type": "response.created", "response": {"id": f"resp_{number}"}}
    yield {"type": "response.output_item.done", "item": {"id": f"item_{number}", **item}}
    yield {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage}}


def gemini(step):
    part = {"text": step} if isinstance(step, str) else {"functionCall": {"name": step["name"], "args": step["input"]}}
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 5, "totalTokenCount": 105}
    yield {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": usage,
    }


def chat(step):
    if isinstance(step, str):
        delta, reason = {"content": step}, "stop"
    else:
        function = {"name": step["name"], "arguments": json.dumps(step["input"])}
        call = {"index": 0, "id": f"call_{next(IDS)}", "type": "function", "function": function}
        delta, reason = {"tool_calls": [call]}, "tool_calls"
    chunk = {"id": f"chat_{next(IDS)}", "object": "chat.completion.chunk", "created": 0, "model": "mock"}
    usage = {"prompt_tokens": 100, "completion_tokens": 5, "total_tokens": 105}
    yield {**chunk, "choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]}
    yield {**chunk, "choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "usage": usage}
    yield "[DONE]"


APIS = {"/messages": anthropic, "/responses": responses, ":streamGenerateContent": gemini, "/completions": chat}


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        api = next((api for ending, api in APIS.items() if self.path.partition("?")[0].endswith(ending)), None)
        if api is None:
            return self.send_error(404)
        self.server.requests.append(body)
        aside = api is chat and not json.loads(body).get("tools")  # A title for the session uses up no step.
        step = self.server.steps.pop(0) if self.server.steps and not aside else "OK"
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in api(step):
            name = f"event: {event['type']}\n" if api in (anthropic, responses) else ""
            self.wfile.write(f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


def raise_loopback():
    set_flags, up = 0x8914, 1
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, set_flags, struct.pack("16sH22x", b"lo", up))


def run(command, job):
    with tempfile.TemporaryFile() as output:  # Not a pipe, which a host's daemons would hold open.
        options = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output, "timeout": 150}
        code = subprocess.run(command, cwd=job["cwd"], env=job["env"], **options).returncode
        output.seek(0)
        return {"code": code, "output": output.read().decode(errors="replace")}


def main():
    job = json.load(sys.stdin)
    raise_loopback()
    server = ThreadingHTTPServer(("127.0.0.1", PORT), Model)
    server.steps, server.requests = job["steps"], []
    threading.Thread(target=server.serve_forever, daemon=True).start()
    results = [run(command, job) for command in job["commands"]]
    json.dump({"requests": server.requests, "results": results}, sys.stdout)


if __name__ == "__main__":
    main()

"""A stand-in model API on loopback: `with ModelServer(Config(reply="...")) as server: server.url`.

It speaks the four protocols of `model_protocols.py` and streams when asked to. Each request takes the
next step of `Config.script`, then `Config.reply`. `Config.answer`, a function from the request's body to
a step, replaces both. A step is one of

    {"text": "...", "finish": "length"}             finish is optional, and for chat completions only
    {"tools": [{"name": "Read", "args": {...}}]}    for Responses, a string `args` is a free-form call
    {"status": 429, "body": {...}, "headers": {...}}    body and headers are optional
    {"status": 200, "raw": "<html>"}                a body that is not JSON; "type" is optional
    {"status": "context"}                           the prompt is too long

A text or tools step can add "reasoning" items for Responses. For chat completions it can add "tokens_in",
"deltas" that are streamed first, and "fields" for each chunk.
"""

import json
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tests.support.model_protocols import TOKENS_IN, error_for, new_id, protocol_for, responses


@dataclass
class Config:
    reply: str = "OK"
    delay: float = 0.0
    status: int | str | None = None  # fail every request: HTTP status or "context"
    error_body: dict | None = None
    error_headers: dict = field(default_factory=dict)
    script: list[dict] = field(default_factory=list)
    log: str | None = None  # JSONL file, one line per request
    answer: Callable[[dict], dict] | None = None


def prompt_text(request):
    """All message text of a chat-completions request."""
    parts = []
    for message in request.get("messages", []):
        content = message.get("content") or ""
        parts += [content] if isinstance(content, str) else [p.get("text", "") for p in content]
    return "\n".join(parts)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *args):
        pass

    def do_GET(self):
        self.record(None)
        # 426 makes codex drop its WebSocket attempt and use HTTP at once.
        self.send_json(426 if self.headers.get("Upgrade") else 404, {"error": "not served"})

    def do_CONNECT(self):
        self.record(None)
        self.send(403, "text/plain", "")

    def do_HEAD(self):
        self.send(200, "text/plain", "")

    def do_POST(self):
        try:
            request = json.loads(self.read_body())
        except ValueError:
            self.record(None)
            return self.send_json(400, {"error": {"message": "body is not plain JSON"}})
        self.record(request)
        path = self.path.partition("?")[0]
        if path.endswith(("/count_tokens", ":countTokens")):
            return self.send_json(200, {"input_tokens": TOKENS_IN, "totalTokens": TOKENS_IN})
        protocol = protocol_for(path)
        if protocol is None:
            return self.send_json(404, {"error": "not served"})
        step = self.server.next_step(request)
        time.sleep(self.server.config.delay)
        streaming = request.get("stream") or ":stream" in path
        if "raw" in step:
            return self.send(step["status"], step.get("type", "text/html"), step["raw"], step.get("headers"))
        if "status" in step:
            status, body = error_for(protocol, step["status"])
            if step["status"] == "context" and protocol is responses and streaming:
                failed = {"id": new_id("resp_"), "status": "failed", **body}
                return self.send_events([{"type": "response.failed", "response": failed}])
            return self.send_json(status, step.get("body") or body, step.get("headers"))
        whole, events = protocol(request, step)
        return self.send_events(events) if streaming else self.send_json(200, whole)

    def read_body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size)
            self.rfile.readline()
        self.rfile.readline()
        return body

    def record(self, body):
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.record(
            {"time": time.time(), "method": self.command, "path": self.path, "headers": headers, "body": body}
        )

    def send_events(self, events):
        text = ""
        for event in events:
            if isinstance(event, dict) and "type" in event:
                text += f"event: {event['type']}\n"
            text += f"data: {event if isinstance(event, str) else json.dumps(event)}\n\n"
        self.send(200, "text/event-stream", text)

    def send_json(self, status, body, headers=None):
        self.send(status, "application/json", json.dumps(body), headers)

    def send(self, status, content_type, text, headers=None):
        data = text.encode()
        self.send_response(status)
        for name, value in {
            "Content-Type": content_type,
            "Content-Length": len(data),
            **(headers or {}),
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)


class ModelServer(ThreadingHTTPServer):
    """Listens on loopback only. As a context manager it serves from a thread."""

    request_queue_size = 256

    def __init__(self, config=None, port=0):
        super().__init__(("127.0.0.1", port), Handler)
        self.config = config or Config()
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self._lock = threading.Lock()

    def next_step(self, request):
        config = self.config
        if config.answer:
            return config.answer(request)
        with self._lock:
            if config.script:
                return config.script.pop(0)
        if config.status:
            return {"status": config.status, "body": config.error_body, "headers": config.error_headers}
        return {"text": config.reply}

    def record(self, entry):
        with self._lock:
            self.requests.append(entry)
            if self.config.log:
                with Path(self.config.log).open("a", encoding="utf-8") as log:
                    log.write(json.dumps(entry) + "\n")

    def handle_error(self, request, client_address):
        if not isinstance(sys.exc_info()[1], ConnectionError):  # clients hang up freely
            super().handle_error(request, client_address)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *exc):
        self.shutdown()
        self.server_close()

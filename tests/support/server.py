"""A scripted OpenAI-compatible server on loopback, for faults and for replies whose scores are known."""

import base64
import json
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from humanscope.models.interface import ModelOptions
from humanscope.models.registry import open_model
from humanscope.schema.reply import Batch, Request
from support.files import picture

DROP = object()


@dataclass
class Raw:
    """A response other than a plain completion."""

    status: int
    body: object = field(default_factory=lambda: {"error": {"message": "scripted fault"}})
    headers: dict = field(default_factory=lambda: {"retry-after-ms": "1"})


def completion(content, finish_reason="stop", **message):
    choice = {
        "index": 0,
        "finish_reason": finish_reason,
        "message": {"role": "assistant", "content": content, **message},
    }
    usage = {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 12}
    return Raw(200, {"id": "reply", "model": "scripted", "choices": [choice], "usage": usage})


def drawn(image):
    return Raw(200, {"data": [{"b64_json": base64.b64encode(image).decode()}]})


@dataclass
class Call:
    body: dict
    headers: dict
    path: str = ""

    @property
    def parts(self):
        content = self.body["messages"][-1]["content"]
        return [{"type": "text", "text": content}] if isinstance(content, str) else content

    @property
    def prompt(self):
        return "".join(part.get("text", "") for part in self.parts)

    @property
    def image(self):
        urls = [part["image_url"]["url"] for part in self.parts if part["type"] == "image_url"]
        return base64.b64decode(urls[0].partition(",")[2]) if urls else None


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        call = Call(json.loads(self.rfile.read(int(self.headers["Content-Length"]))), self.headers, self.path)
        self.server.calls.append(call)
        known = self.path.endswith(("/v1/chat/completions", "/v1/images/generations"))
        reply = self.server.script(call) if known else Raw(404)
        if reply is DROP:
            self.close_connection = True
            return
        reply = reply if isinstance(reply, Raw) else completion(reply)
        if isinstance(reply.body, Iterator):
            self.drip(reply)
            return
        body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(body), **reply.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def drip(self, reply):
        """Sends each part of the body as soon as it is made."""
        self.send_response(reply.status)
        self.send_header("Connection", "close")
        self.end_headers()
        for part in reply.body:
            self.wfile.write(part)

    def log_message(self, *arguments):
        pass


class Scripted(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, script=lambda call: "A"):
        super().__init__(("127.0.0.1", 0), Handler)
        self.script, self.calls = script, []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.model = f"openai:scripted@{self.url}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, address):
        pass


def ask(model, count=1, notes=None, **options):
    """Asks a question on each of some pictures, and gives the results."""
    batches = [Batch(picture(number), [Request(str(number), f"Question {number}", 9)]) for number in range(count)]
    return list(open_model(model, ModelOptions(**options)).answer(batches, ([] if notes is None else notes).append))

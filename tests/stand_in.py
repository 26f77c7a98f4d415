"""A stand-in for a language model's endpoint and for a predictor, with every fault of theirs."""

import json
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

PROBE = "Reply with the word OK."


@dataclass
class Answer:
    """How one call is answered. With a `status` other than 200, `text` is the error's message."""

    text: str = "A fine reply."
    status: int = 200
    pieces: list | None = None
    """Each a text, a whole delta, None for a comment, or an `Event` to wait for. Else its words."""
    pause: float = 0
    finish: str | None = "stop"
    """Without one, the stream just ends."""
    usage: tuple | None = (100, 10)
    model: str = "stand-in-1"
    raw: object = None
    """A predictor's whole response, or further lines of a stream."""


@dataclass
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def said(self):
        return self.body.get("inputs") or self.body["messages"][-1]["content"]


@dataclass
class StandIn:
    """It gives the `answers` in turn, and then whatever `usual` makes of a request."""

    answers: deque = field(default_factory=deque)
    usual: object = lambda request: Answer()
    probe: Answer = field(default_factory=lambda: Answer("OK", usage=(12, 1)))
    """For the call by which a server finds out whether it can admit newcomers."""
    calls: list = field(default_factory=list)
    probes: list = field(default_factory=list)
    port: int = 0

    def start(self):
        handler = type("Handler", (_Handler,), {"stand_in": self})
        self._server = _Server(("127.0.0.1", self.port), handler)
        self.port = self._server.server_port
        self.url = f"http://127.0.0.1:{self.port}"
        Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def stop(self):
        self._server.shutdown()
        self._server.server_close()

    def endpoint(self, **keys):
        return {"url": f"{self.url}/v1", "model": "stand-in"} | keys

    def answer(self, request):
        if request.said == PROBE:
            self.probes.append(request)
            return self.probe
        self.calls.append(request)
        return self.answers.popleft() if self.answers else self.usual(request)


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024
    block_on_close = False


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        answer = self.stand_in.answer(
            Request(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        )
        with suppress(ConnectionError):
            if answer.status != 200:
                self._whole(answer.status, {"error": {"message": answer.text}})
            elif "inputs" in body:
                time.sleep(answer.pause)
                usual = [{"label": answer.text, "score": 0.9}]
                self._whole(200, usual if answer.raw is None else answer.raw)
            else:
                self._stream(answer)

    def _whole(self, status, content):
        self._head(status, "application/json")
        self.wfile.write(json.dumps(content).encode())

    def _stream(self, answer):
        def send(choices, **others):
            chunk = {"object": "chat.completion.chunk", "model": answer.model, "choices": choices}
            self.wfile.write(f"data: {json.dumps(chunk | others)}\n\n".encode())

        self._head(200, "text/event-stream")
        first, *others = answer.text.split(" ")
        words = [first, *(f" {word}" for word in others)]
        for piece in words if answer.pieces is None else answer.pieces:
            if isinstance(piece, Event):
                piece.wait(20)
                continue
            if piece is None:
                self.wfile.write(b": still here\n\n")
            else:
                send([{"delta": {"content": piece} if isinstance(piece, str) else piece}])
            time.sleep(answer.pause)
        self.wfile.write((answer.raw or "").encode())
        if answer.finish:
            send([{"index": 0, "delta": {}, "finish_reason": answer.finish}])
            if answer.usage:
                names = ("prompt_tokens", "completion_tokens", "total_tokens")
                send([], usage=dict(zip(names, answer.usage, strict=False)))
            self.wfile.write(b"data: [DONE]\n\n")

    def _head(self, status, kind):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.end_headers()

    def log_message(self, *_):
        pass

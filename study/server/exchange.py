"""One request and its reply, of which only the application's part takes up a thread."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from io import BytesIO
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from gunicorn.http.errors import NoMoreData

from study.server.clients import Clients
from study.server.threads import Threads
from study.web.safety import MAX_REQUEST_BYTES

# A client that takes too long over one piece has stalled.
_PIECE_BYTES = 32_768


def exchange(
    app: WSGIApplication,
    threads: Threads,
    clients: Clients,
    environ: WSGIEnvironment,
    start_response: StartResponse,
) -> Iterator[bytes]:
    client = environ["gunicorn.socket"]
    _read_body(environ, clients)
    clients.stop_waiting(client)
    with ExitStack() as closing:
        call = partial(_call, app, environ, start_response, closing)
        for part in threads.run(call, writes=environ["REQUEST_METHOD"] == "POST"):
            for start in range(0, len(part), _PIECE_BYTES):
                clients.wait_for(client, holding=len(part))
                yield part[start : start + _PIECE_BYTES]
            clients.stop_waiting(client)
    clients.wait_for(client)


def _read_body(environ: WSGIEnvironment, clients: Clients) -> None:
    """Of one that is too long, the application gets only a length, by which it refuses it."""
    declared, body = int(environ.get("CONTENT_LENGTH") or 0), BytesIO()
    while max(declared, body.tell()) <= MAX_REQUEST_BYTES:
        clients.wait_for(environ["gunicorn.socket"], holding=body.tell())
        if not body.write(environ["wsgi.input"].read(_PIECE_BYTES)):
            if body.tell() < declared:
                raise NoMoreData  # gunicorn would pass on the first half of an answer.
            break
    environ.pop("HTTP_TRANSFER_ENCODING", None)
    environ["CONTENT_LENGTH"] = str(max(declared, body.tell()))
    body.seek(0)
    environ["wsgi.input"] = body


def _call(
    app: WSGIApplication,
    environ: WSGIEnvironment,
    start_response: StartResponse,
    closing: ExitStack,
) -> Iterable[bytes]:
    """A reply of known length is read here, so that it keeps no file open while it is sent.

    Any other is a stream, which the event loop reads. It must wait only by gevent's means.
    """
    sized = False

    def start(status: str, headers: list[tuple[str, str]], *error: Any) -> Any:
        nonlocal sized
        sized = any(name.lower() == "content-length" for name, _ in headers)
        return start_response(status, headers, *error)

    reply = app(environ, start)
    closing.callback(getattr(reply, "close", lambda: None))
    if not sized:
        return reply
    with closing:
        return [b"".join(reply)]

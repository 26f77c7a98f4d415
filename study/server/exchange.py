"""One request and its reply. Only the application's part of that takes up a thread."""

from collections.abc import Iterator
from contextlib import closing
from io import BytesIO
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from gevent import sleep
from gevent.threadpool import ThreadPool
from gunicorn.http.errors import NoMoreData
from werkzeug.wsgi import ClosingIterator

from study.server.clients import Clients
from study.web.safety import MAX_REQUEST_BYTES
from study.web.turns import SLEEP, STREAMING

# A client that takes too long over one piece has stalled.
_PIECE_BYTES = 32_768
_THREADS_FOR_TURNS = 2


class Exchange:
    """The event loop reads each request and sends its reply, and `app` runs in a thread."""

    def __init__(self, app: WSGIApplication, clients: Clients, threads: int) -> None:
        self._app, self._clients = app, clients
        # Reads have threads of their own, so writes that wait for a lock cannot take them all.
        self._for_reads, self._for_writes = ThreadPool(threads), ThreadPool(threads)
        # A crowd of turns with a live model queues here, and not in front of people's answers.
        self._for_turns = ThreadPool(min(threads, _THREADS_FOR_TURNS))

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterator[bytes]:
        client = environ["gunicorn.socket"]
        self._read_body(environ)
        self._clients.stop_waiting(client)
        threads = self._for_writes if environ["REQUEST_METHOD"] == "POST" else self._for_reads
        threads = self._for_turns if environ["QUERY_STRING"] == "turn" else threads
        environ[SLEEP] = sleep
        with closing(threads.apply(self._reply, (environ, start_response))) as parts:
            for part in parts:
                for start in range(0, len(part), _PIECE_BYTES):
                    self._clients.wait_for(client, holding=len(part))
                    yield part[start : start + _PIECE_BYTES]
        self._clients.wait_for(client)

    def _read_body(self, environ: WSGIEnvironment) -> None:
        """If the body is too long, the application gets only its length, and refuses it."""
        declared, body = int(environ.get("CONTENT_LENGTH") or 0), BytesIO()
        while max(declared, body.tell()) <= MAX_REQUEST_BYTES:
            self._clients.wait_for(environ["gunicorn.socket"], holding=body.tell())
            if not body.write(environ["wsgi.input"].read(_PIECE_BYTES)):
                if body.tell() < declared:
                    raise NoMoreData  # gunicorn would pass on the first half of an answer.
                break
        environ.pop("HTTP_TRANSFER_ENCODING", None)
        environ["CONTENT_LENGTH"] = str(max(declared, body.tell()))
        body.seek(0)
        environ["wsgi.input"] = body

    def _reply(self, environ: WSGIEnvironment, start_response: StartResponse) -> ClosingIterator:
        """All but a stream is read whole, so that no file stays open for a slow client."""
        parts = ClosingIterator(self._app(environ, start_response))
        if environ.get(STREAMING):
            return parts
        with closing(parts):
            return ClosingIterator([b"".join(parts)])

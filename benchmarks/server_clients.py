"""Light HTTP clients for the server benchmarks, so that the cores go to the server."""

import re
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPSConnection
from ssl import SSLContext
from urllib.parse import urlencode, urlsplit

_HIDDEN = re.compile(r'type="hidden" name="(\w+)" value="([^"]*)"')
_FROM_SCRIPT = {"reply": "page", "seconds": "4.2", "presses": "4"} | dict.fromkeys(
    ["reloaded", "tab_leaves", "pastes", "copies", "typed", "automated"], "0"
)


@dataclass
class Walk:
    """One participant. A latency runs from sending an answer to having the next page."""

    port: int
    script: bool = True
    trust: SSLContext | None = None
    """With this, the port is an HTTPS proxy's."""
    latencies: list[float] = field(default_factory=list)
    error: str | None = None

    def run(self, entry: str, pause: Callable[[], float] | None = None) -> "Walk":
        connection = HTTPConnection("127.0.0.1", self.port, timeout=120)
        if self.trust:
            connection = HTTPSConnection("localhost", self.port, timeout=120, context=self.trust)
        try:
            path, page = self._load(connection, entry)
            while 'id="code"' not in page:
                if pause:
                    connection.close()
                    time.sleep(pause())
                form = dict(_HIDDEN.findall(page)) | {"answer": "2", "consent": "agree"}
                form |= _FROM_SCRIPT if self.script else {}
                sent, is_trial = time.perf_counter(), 'name="answer"' in page
                path, page = self._load(connection, path, urlencode(form))
                if is_trial:
                    self.latencies.append(time.perf_counter() - sent)
        except OSError as error:
            self.error = repr(error)
        finally:
            connection.close()
        return self

    @staticmethod
    def _load(connection: HTTPConnection, path: str, form: str | None = None) -> tuple[str, str]:
        while True:
            headers = {"Content-Type": "application/x-www-form-urlencoded"} if form else {}
            connection.request("POST" if form else "GET", path, form and form.encode(), headers)
            response = connection.getresponse()
            page = response.read().decode()
            if response.status == 200:
                return path, page
            if not (location := response.getheader("Location")):
                raise ConnectionError(f"Status {response.status}")
            path, form = urlsplit(location)._replace(scheme="", netloc="").geturl(), None


def answers_a_second(
    ports: Sequence[int], entry: str, clients: int, participants: int, script: bool = True
) -> float:
    """Participants take turns between the servers' ports."""
    walks = [Walk(ports[number % len(ports)], script) for number in range(participants)]
    started = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(lambda walk: walk.run(entry), walks))
    seconds = time.perf_counter() - started
    if errors := [walk.error for walk in walks if walk.error]:
        raise SystemExit(f"{len(errors)} participants failed, first with {errors[0]}")
    return sum(len(walk.latencies) for walk in walks) / seconds

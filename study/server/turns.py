"""Letting a worker's threads run one at a time, for as long as each of them is quick.

Python runs one thread at a time anyway, but switches at each call to SQLite. Whoever has the
database's lock then holds it while the others render pages, and the other workers stand idle.
"""

import time
from collections import deque
from collections.abc import Callable
from threading import Lock


class Turns:
    """This is only for speed: a thread that is overtaken goes on, so it excludes nobody."""

    def __init__(self) -> None:
        self._guard = Lock()
        self._queue: deque[tuple[object, Callable[[], object]]] = deque()
        self._holder: object = None
        self._since = 0.0

    def join(self, who: object, start: Callable[[], object]) -> None:
        """Call `start`, which must not block, when it is their turn."""
        with self._guard:
            self._queue.append((who, start))
            if self._holder is None:
                self._pass_on()

    def leave(self, who: object) -> None:
        with self._guard:
            if self._holder is who:
                self._pass_on()

    def go_to_back(self, who: object) -> None:
        """Return once all who are waiting now have had a turn."""
        (called := Lock()).acquire()
        self.join(who, called.release)
        self.leave(who)
        called.acquire()

    def overtake(self, seconds: float) -> None:
        """End a turn that has lasted so long."""
        with self._guard:
            if time.monotonic() - self._since >= seconds:
                self._pass_on()

    def _pass_on(self) -> None:
        self._holder, self._since = None, time.monotonic()
        if self._queue:
            self._holder, start = self._queue.popleft()
            start()

"""The threads in which the application runs, so that the event loop goes on while it blocks."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar, cast

import gevent
from gevent.event import AsyncResult
from gevent.lock import Semaphore

from study.server.turns import Turns
from study.storage.commits import wait_for_others

_TURN_SECONDS = 0.05

Result = TypeVar("Result")


class Threads:
    """Reads have `count` threads of their own, so writes that wait for a lock cannot take all."""

    def __init__(self, count: int, *, in_turn: bool) -> None:
        self._pool = ThreadPoolExecutor(2 * count)
        self._for_reads, self._for_writes = Semaphore(count), Semaphore(count)
        self._loop = gevent.get_hub().loop
        self._turns, self._in_turn = Turns(), in_turn
        self._under_way = 0
        self._watcher: gevent.Greenlet[[], None] | None = None

    def run(self, task: Callable[[], Result], *, writes: bool) -> Result:
        """Call this in a greenlet of the event loop."""
        result: AsyncResult[Result] = AsyncResult()
        start = partial(self._pool.submit, self._work, task, result)
        with self._for_writes if writes else self._for_reads:
            if self._in_turn:
                self._turns.join(result, start)
                self._watcher = self._watcher or gevent.spawn(self._end_long_turns)
            else:
                start()
            self._under_way += 1
            try:
                return cast(Result, result.get())
            finally:
                self._under_way -= 1

    def _work(self, task: Callable[[], Result], result: "AsyncResult[Result]") -> None:
        if self._in_turn:
            wait_for_others.set(partial(self._turns.go_to_back, result))
        try:
            self._loop.run_callback_threadsafe(result.set, task())
        except BaseException as error:
            self._loop.run_callback_threadsafe(result.set_exception, error)
        finally:
            self._turns.leave(result)

    def _end_long_turns(self) -> None:
        while self._under_way:
            gevent.sleep(_TURN_SECONDS)
            self._turns.overtake(_TURN_SECONDS)

"""Taking SQLite's write lock as soon as it is free.

SQLite's own wait sleeps for up to 100 ms between tries, while an answer holds the lock for 1 ms.
"""

import sqlite3
import time
from typing import Any, Self

_WRITES = ("INSERT", "UPDATE", "DELETE")
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.0003, 0.05


class PromptConnection(sqlite3.Connection):
    def cursor(self, factory: Any = None) -> Any:
        return super().cursor(factory or _Cursor)


class _Cursor(sqlite3.Cursor):
    def execute(self, sql: str, parameters: Any = (), /) -> Self:
        connection = self.connection
        # Just where Python's driver would begin a transaction itself.
        begins = connection.isolation_level is not None and not connection.in_transaction
        if begins and sql.startswith(_WRITES):
            _begin(connection)
        return super().execute(sql, parameters)


def _begin(connection: sqlite3.Connection) -> None:
    (patience_ms,) = connection.execute("PRAGMA busy_timeout").fetchone()
    connection.execute("PRAGMA busy_timeout = 0")
    started = time.monotonic()
    try:
        while True:
            try:
                connection.execute("BEGIN IMMEDIATE")
                return
            except sqlite3.OperationalError as error:
                waited = time.monotonic() - started
                is_busy = error.sqlite_errorname.startswith("SQLITE_BUSY")
                if not is_busy or waited * 1000 >= patience_ms:
                    raise
            time.sleep(min(_LONGEST_PAUSE, max(_SHORTEST_PAUSE, waited / 50)))
    finally:
        connection.execute(f"PRAGMA busy_timeout = {patience_ms}")

"""A slow language model that costs the machine little, for the benchmark of chats."""

import asyncio
import json
import time
from contextlib import suppress
from pathlib import Path
from typing import TextIO

SECONDS, PIECES = 10, 150
FIRST_AFTER = 0.3


def serve(port: int, calls: Path) -> None:
    """Each reply starts with the time of its first token. `calls` gets a line for each call."""

    async def run(log: TextIO) -> None:
        async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            with suppress(ConnectionError, asyncio.IncompleteReadError):
                await _answer(reader, writer, log)
            writer.close()

        server = await asyncio.start_server(answer, "127.0.0.1", port, backlog=1024)
        await server.serve_forever()

    with calls.open("w", buffering=1) as log:
        asyncio.run(run(log))


async def _answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter, log: TextIO) -> None:
    async def send(**chunk: object) -> None:
        writer.write(f"data: {json.dumps({'model': 'slow'} | chunk)}\n\n".encode())
        await writer.drain()

    head = (await reader.readuntil(b"\r\n\r\n")).lower()
    length = int(head.partition(b"content-length:")[2].split()[0])
    body = json.loads(await reader.readexactly(length))
    print(body["messages"][-1]["content"], file=log)
    writer.write(b"HTTP/1.0 200 OK\r\nContent-Type: text/event-stream\r\n\r\n")
    await asyncio.sleep(FIRST_AFTER)
    start = time.time()
    await send(choices=[{"delta": {"content": f"{start:.3f} "}}])
    for number in range(1, min(PIECES, body["max_tokens"])):
        await asyncio.sleep(start + number * (SECONDS - FIRST_AFTER) / PIECES - time.time())
        await send(choices=[{"delta": {"content": f"word{number} "}}])
    usage = {"prompt_tokens": 100, "completion_tokens": PIECES}
    await send(choices=[{"delta": {}, "finish_reason": "stop"}], usage=usage)
    writer.write(b"data: [DONE]\n\n")

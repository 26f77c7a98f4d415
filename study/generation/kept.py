"""The replies on disk, each under the hash of all that it was asked with."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from protostudy.design.comparable import fingerprint
from protostudy.endpoints.reply import Reply
from protostudy.errors import UserError
from protostudy.helpers.schema import Immutable, load_json
from protostudy.helpers.writing import writing
from study.generation.job import Job


class Kept(Immutable):
    format: int = 1
    item: str
    status: str
    text: str
    model: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    detail: str | None = None


def kept_replies(job: Job) -> dict[str, Reply]:
    """The latest reply for each item that has been asked in just this way."""
    files = {item: file for item in job.calls if (file := _file(job, item)).exists()}
    return {item: _read(file) for item, file in files.items()}


def keep(job: Job, item: str, reply: Reply) -> None:
    fields = {name: getattr(reply, name) for name in Kept.model_fields.keys() - {"format", "item"}}
    with writing(_file(job, item)) as partial:
        partial.write_text(Kept(item=item, **fields).model_dump_json(indent=1), "utf-8")


@contextmanager
def only_run(job: Job) -> Iterator[None]:
    """Two runs at once would both pay for every item."""
    job.folder.generated.mkdir(exist_ok=True)
    with (job.folder.generated / f".{job.order.method}.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            cause = f"Another `generate` is writing {job.order.method!r}."
            raise UserError(cause, remedy="Wait for it to end.") from None
        yield


def _file(job: Job, item: str) -> Path:
    """As in a study's version, an endpoint's address, key and price make no other model."""
    call = job.calls[item]
    asked = [item, call.endpoint.model, call.messages[0].content, call.max_tokens, call.temperature]
    return job.folder.generated / job.order.method / "replies" / f"{fingerprint(asked)[:32]}.json"


def _read(file: Path) -> Reply:
    kept = load_json(file, Kept)
    return Reply(content=kept.text, **kept.model_dump(exclude={"format", "item", "text"}))

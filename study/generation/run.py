"""One run of `generate`: the quote, the calls, and the method or what it still lacks."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal

from rich.progress import Progress

from protostudy.endpoints.reply import Reply
from protostudy.errors import UserError
from protostudy.helpers.cli import console, stderr, warn
from protostudy.helpers.money import Money
from protostudy.helpers.text import counted, some_of
from study.generation.asking import Asking, still_to_ask
from study.generation.drawn import drawn_items
from study.generation.job import Job
from study.generation.kept import kept_replies, only_run
from study.generation.method import add_method, describe_faults, fault, reported_models

_PREVIEW = 600


def generate_method(
    job: Job,
    command: str,
    consent: Callable[[], object],
    *,
    parallel: int,
    drawn: bool,
    leave_out: bool,
) -> None:
    """Nothing is sent before `consent` has returned."""
    if drawn and leave_out:
        cause = "The study needs every item that it draws, so --drawn can leave none out."
        raise UserError(cause, remedy="Give only one of --drawn and --leave-out.")
    items = drawn_items(job) if drawn else list(job.calls)
    for warning in job.warnings():
        warn(warning)
    with only_run(job):
        asking = Asking(job, kept_replies(job))
        if to_ask := still_to_ask(items, asking.replies, leave_out=leave_out):
            _quote(job, items, to_ask)
            consent()
            with Progress(console=stderr, transient=True, disable=not stderr.is_terminal) as bar:
                task = bar.add_task("Writing", total=len(to_ask))
                asking.ask(to_ask, parallel, lambda: bar.advance(task))
            if job.endpoint.price:
                console.print(f"This run cost up to {_money(job, [asking.spent])}.")
        replies = {item: asking.replies[item] for item in items if item in asking.replies}
        usable = {item: reply for item, reply in replies.items() if not fault(reply)}
        lacking = len(items) - len(usable)
        for sentence in describe_faults(replies):
            warn(sentence)
        if lacking and (asking.stopped or not leave_out or not usable):
            raise _unfinished(job, asking.stopped, replies, len(items), drawn=drawn)
        add_method(job, usable, command, left_out=bool(lacking))
    _conclude(job, usable, lacking)


def _quote(job: Job, items: Sequence[str], to_ask: Sequence[str]) -> None:
    endpoint, prompt = job.endpoint, job.calls[to_ask[0]].messages[0].content
    cut = " …" * (len(prompt) > _PREVIEW)
    console.print(f"The prompt for item {to_ask[0]!r}:\n\n{prompt[:_PREVIEW]}{cut}\n")
    done = len(items) - len(to_ask)
    console.print(
        f"This sends {counted(len(to_ask), 'item')} to {endpoint.model!r} at {endpoint.host}."
        + f" The replies for the other {done:,} are kept from before." * bool(done)
    )
    if endpoint.price:
        most = _most_cost(job, to_ask)
        console.print(f"That can cost up to {most}, which the study's budget does not count.")
    try:
        needed = set(drawn_items(job))
    except UserError as error:
        warn(f"Even with these texts, the study could not run as it is:\n{error}")
        return
    if len(fewer := [item for item in to_ask if item in needed]) < len(to_ask):
        cost = f", for up to {_most_cost(job, fewer)}" if endpoint.price else ""
        console.print(
            f"The study draws only {len(needed):,} of the {len(items):,} items. With --drawn, "
            f"this sends {len(fewer):,}{cost}."
        )


def _unfinished(
    job: Job, stopped: str | None, replies: Mapping[str, Reply], wanted: int, *, drawn: bool
) -> UserError:
    usable = sum(not fault(reply) for reply in replies.values())
    cause = (
        f"{stopped or ''} {usable:,} of {counted(wanted, 'item')} have a usable reply, and the "
        "bundle is unchanged."
    )
    remedy = f"Run the command again{' to ask for only the others' * bool(usable)}."
    if usable and usable < len(replies):
        how = "change the study's `seed`" if drawn else "add --leave-out"
        remedy += f" To do without those that failed, {how}."
    if any(reply.status in ("truncated", "empty") for reply in replies.values()):
        remedy += " Raising --max-tokens or changing the prompt asks for every item again."
    if any(reply.text for reply in replies.values()):
        remedy += f" The replies are kept in {job.folder.generated / job.order.method}."
    return UserError(cause.strip(), remedy=remedy)


def _conclude(job: Job, usable: Mapping[str, Reply], lacking: int) -> None:
    name = job.order.method
    if len(models := reported_models(usable)) > 1:
        warn(f"The endpoint reported more than one model: {some_of(models)}.")
    if lacking:
        warn(f"A study that shows {name!r} leaves out {counted(lacking, 'item')} with no text.")
    console.print(f"Wrote the method {name!r}, with a text for {counted(len(usable), 'item')}.")
    show = "" if name in job.settings.methods else f"add “{name}” to a condition's `show`, then "
    console.print(f"Next: {show}protostudy check {job.folder.name}")


def _most_cost(job: Job, items: Iterable[str]) -> Money:
    return _money(job, (job.calls[item].most_cost for item in items))


def _money(job: Job, costs: Iterable[Decimal]) -> Money:
    return Money(sum(costs, Decimal(0)), job.settings.reward.currency).rounded_up()

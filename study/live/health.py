"""Whether a study's endpoints work, so that nobody is admitted to a model that cannot answer.

Only a real call shows a wrong key or an empty account. So an arrival causes one of a few tokens,
unless an endpoint was probed a moment ago.
"""

from collections.abc import Collection, Sequence
from datetime import timedelta
from threading import Thread

from flask import current_app
from flask.ctx import AppContext
from sqlalchemy import or_, select, update

from protostudy.endpoints.call import Call
from study.definition.snapshot import Snapshot
from study.participation.budget import promises
from study.storage.studies import insert_if_absent
from study.storage.tables import EndpointState, Study, db, now
from study.storage.usage import Account

FRESH = timedelta(seconds=10)
_PATIENCE_SECONDS = 3
"""For so long the one arrival who causes a probe waits for it. Others go by the probe before."""
# A model that reasons, or that refuses so odd a message, is still there.
_SIGNS_OF_LIFE = ("empty", "refused")


def endpoints_work(snapshot: Snapshot) -> bool:
    if not snapshot.live_panels:
        return True
    panels = {advice.settings.endpoint: (advice, own) for _, advice, own in snapshot.live_panels}
    account, probes = Account(snapshot.study, snapshot.settings.reward.currency), []
    for name, (advice, trials) in panels.items():
        if _claim(name, call := advice.probe(trials[0]), snapshot, account):
            given = (current_app.app_context(), name, call, account)
            probes.append(Thread(target=_probe, args=given, daemon=True))
            probes[-1].start()
    db.session.commit()
    for probe in probes:
        probe.join(_PATIENCE_SECONDS)
    return not outages(snapshot)


def outages(snapshot: Snapshot) -> Sequence[EndpointState]:
    """Those of the endpoints in use whose last probe failed."""
    if not (used := [table.endpoint for table in snapshot.settings.live.values()]):
        return []
    states = select(EndpointState).filter_by(study=snapshot.study)
    failing = states.where(EndpointState.endpoint.in_(used), EndpointState.problem.is_not(None))
    return db.session.scalars(failing, execution_options={"populate_existing": True}).all()


def doubt_endpoints(studies: Collection[str]) -> None:
    """After a failed call. The caller commits."""
    if studies:
        states = update(EndpointState).where(EndpointState.study.in_(studies))
        db.session.connection().execute(states.values(doubted=True))


def _claim(name: str, call: Call, snapshot: Snapshot, account: Account) -> bool:
    """Whether this arrival is to probe, among all the servers' arrivals."""
    key = {"study": snapshot.study, "endpoint": name}
    due = or_(EndpointState.doubted, EndpointState.probed_at <= now() - FRESH)
    if db.session.scalar(select(~due).select_from(EndpointState).filter_by(**key)):
        return False
    if call.most_cost > promises(snapshot.study, snapshot.costs).left.amount:
        return False
    insert_if_absent(Study, name=snapshot.study)  # A pilot can come before any command stored it.
    insert_if_absent(EndpointState, **key, probed_at=now(), doubted=True)
    claim = update(EndpointState).filter_by(**key).where(due).values(probed_at=now(), doubted=False)
    if claimed := db.session.connection().execute(claim).rowcount:
        account.charge(call.most_cost, calls=1)
    db.session.commit()
    return bool(claimed)


def _probe(context: AppContext, name: str, call: Call, account: Account) -> None:
    reply = call.reply()
    problem = reply.problem if reply.failed and reply.status not in _SIGNS_OF_LIFE else None
    with context:
        state = update(EndpointState).filter_by(study=account.study, endpoint=name)
        db.session.connection().execute(state.values(problem=problem))
        account.charge(call.cost(reply) - call.most_cost)
        db.session.commit()
        if problem:
            current_app.logger.error("%s admits nobody, because %s.", account.study, problem)

"""Whether a study's endpoints work, so that nobody is admitted to a model that cannot answer.

Only a real call shows a wrong key or an empty account. So an arrival causes one of a few tokens,
unless an endpoint was probed a moment ago.
"""

import time
from collections.abc import Collection, Sequence
from datetime import timedelta
from threading import Thread

from flask import current_app
from flask.ctx import AppContext
from sqlalchemy import ColumnElement, or_, select, update

from protostudy.design.comparable import fingerprint
from protostudy.endpoints.call import Call
from study.definition.snapshot import Snapshot
from study.participation.budget import promises
from study.storage.studies import insert_if_absent
from study.storage.tables import EndpointState, db, now
from study.storage.usage import Account

FRESH = timedelta(seconds=10)
_TRUSTED = timedelta(seconds=30)
"""For so long, others go by a probe's result while the next one is under way."""
_OWN_PATIENCE, _OTHERS_PATIENCE = 12, timedelta(seconds=3)
"""How long a probe is awaited by the arrival who caused it, and by others who have no result."""
# A model that reasons, or that refuses so odd a message, is still there.
_SIGNS_OF_LIFE = ("empty", "refused")


def endpoints_work(snapshot: Snapshot) -> bool | None:
    """None if that is not known yet."""
    if not snapshot.live_panels:
        return True
    panels = {advice.settings.endpoint: (advice, own) for _, advice, own in snapshot.live_panels}
    account, probes = Account(snapshot.study, snapshot.settings.reward.currency), []
    for name, (advice, trials) in panels.items():
        key = {"study": snapshot.study, "endpoint": name, "settings": _settings(snapshot, name)}
        if db.session.scalar(select(~_due()).select_from(EndpointState).filter_by(**key)):
            continue
        call = advice.probe(trials[0])
        if call.most_cost > promises(snapshot.study, snapshot.costs).left.amount:
            return True  # The budget admits nobody either, and says so.
        if _claim(key, call, account):
            given = (current_app.app_context(), key, call, account)
            probes.append(Thread(target=_probe, args=given, daemon=True))
            probes[-1].start()
    for probe in probes:
        probe.join(_OWN_PATIENCE)
    return _result(snapshot)


def outages(snapshot: Snapshot) -> list[EndpointState]:
    """Those of the endpoints in use whose last probe failed."""
    return [state for state in _states(snapshot) if state.problem]


def doubt_endpoints(studies: Collection[str]) -> None:
    """After a failed call. The caller commits."""
    if studies:
        states = update(EndpointState).where(EndpointState.study.in_(studies))
        db.session.connection().execute(states.values(doubted=True))


def _settings(snapshot: Snapshot, name: str) -> str:
    return fingerprint(snapshot.settings.endpoints[name].model_dump())[:16]


def _states(snapshot: Snapshot) -> Sequence[EndpointState]:
    used = {table.endpoint for table in snapshot.settings.live.values()}
    own = {(name, _settings(snapshot, name)) for name in used}
    stored = select(EndpointState).filter_by(study=snapshot.study)
    states = db.session.scalars(stored, execution_options={"populate_existing": True})
    return [state for state in states if (state.endpoint, state.settings) in own]


def _result(snapshot: Snapshot) -> bool | None:
    while True:
        states = _states(snapshot)
        unknown = [s for s in states if not s.answered_at or s.answered_at < now() - _TRUSTED]
        if any(state.problem for state in states if state not in unknown):
            return False
        if not unknown:
            return True
        if all(state.probed_at < now() - _OTHERS_PATIENCE for state in unknown):
            return None
        db.session.commit()
        time.sleep(0.05)


def _due() -> ColumnElement[bool]:
    return or_(EndpointState.doubted, EndpointState.probed_at <= now() - FRESH)


def _claim(key: dict[str, str], call: Call, account: Account) -> bool:
    """Whether this arrival is to probe, among all the servers' arrivals."""
    insert_if_absent(EndpointState, **key, probed_at=now(), doubted=True)
    claim = update(EndpointState).filter_by(**key).where(_due())
    claiming = claim.values(probed_at=now(), doubted=False)
    if claimed := db.session.connection().execute(claiming).rowcount:
        account.charge(call.most_cost, calls=1)
    db.session.commit()
    return bool(claimed)


def _probe(context: AppContext, key: dict[str, str], call: Call, account: Account) -> None:
    reply = call.reply()
    problem = reply.problem if reply.failed and reply.status not in _SIGNS_OF_LIFE else None
    with context:
        state = update(EndpointState).filter_by(**key).values(problem=problem, answered_at=now())
        db.session.connection().execute(state)
        account.charge(call.cost(reply) - call.most_cost)
        db.session.commit()
        if problem:
            current_app.logger.error("%s admits nobody, because %s.", account.study, problem)

"""Each recruiter as a test meets it: its settings, its links, and the files that it hands out."""

import csv
import html
import re
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlsplit

from study.simulation.browser import find_form

EARLY = ("declined", "failed_quiz", "full", "repeat")
_CONNECT = "https://connect.cloudresearch.com/participant/project"
_SONA = "https://school.sona-systems.com"
_CREDIT = f"{_SONA}/webstudy_credit.aspx?experiment_id=9&credit_token=t0k&survey_code="
_COMPLETE = "https://app.prolific.com/submissions/complete?cc="


@dataclass(frozen=True)
class Case:
    """`{worker}`, `{submission}` and `{code}` stand for one participant's own."""

    via: str
    settings: dict
    query: str
    """What the recruiter adds to the link, or puts in place of its placeholders."""
    id_parameter: str
    placeholder: str
    completion: str | None
    early: str | None = None
    """Where those who do not finish go, with `{outcome}` in it."""
    typed_id: bool = False
    submissions: Callable | None = None
    """Writes its file of submissions, if it has one."""

    def link(self, worker=1, submission=None, **more):
        filled = self.query.format(worker=worker_id(worker), submission=f"7{submission or worker}")
        return {"via": self.via} | dict(parse_qsl(filled)) | more

    def typed(self, worker=1):
        return {"worker": worker_id(worker)} if self.typed_id else {}


def worker_id(number):
    """An id that every recruiter could have issued."""
    return str(4000 + number)


def write_mturk_results(path, rows, answer="Answer.code", reward="$2.00"):
    """Rows are (worker, assignment, status, code). As on MTurk, they stop short of `Approve`."""
    header = ["HITId", "Title", "Reward", "AssignmentId", "WorkerId", "AssignmentStatus"]
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_ALL)
        writer.writerow(
            [*header, "SubmitTime", "LifetimeApprovalRate", answer, "Approve", "Reject"]
        )
        for worker, assignment, status, code in rows:
            hit, when = ["3HIT", "Spam, or not?", reward], "Tue Sep 01 10:00:00 PDT 2026"
            writer.writerow([*hit, assignment, worker, status, when, "100% (3/3)", code])
    return path


def write_prolific_export(path, rows, *, old=False):
    """Rows are (participant, submission, status, code)."""
    header = ["Submission id", "Participant id", "Status", "Time taken", "Completion code", "Age"]
    if old:
        header = ["session_id", "participant_id", "status", "time_taken", "entered_code", "age"]
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        for participant, submission, status, code in rows:
            writer.writerow([submission, participant, status, "612", code, "CONSENT_REVOKED"])
    return path


def _mturk(host, **settings):
    query = f"workerId={{worker}}&assignmentId={{submission}}&hitId=H1&turkSubmitTo={host}/"
    return Case(
        "mturk",
        settings,
        query,
        "workerId",
        "${workerId}",
        f"{host}/mturk/externalSubmit",
        submissions=write_mturk_results,
    )


CASES = {
    "link": Case("link", {}, "id={worker}", "id", "{{id}}", None),
    "mturk": _mturk("https://www.mturk.com"),
    "mturk sandbox": _mturk("https://workersandbox.mturk.com"),
    "mturk survey": Case(
        "mturk",
        {},
        "",
        "workerId",
        "${workerId}",
        None,
        typed_id=True,
        submissions=write_mturk_results,
    ),
    "prolific": Case(
        "prolific",
        {"completion_code": "CDONE123", "early": {outcome: f"C{outcome}" for outcome in EARLY}},
        "PROLIFIC_PID={worker}&STUDY_ID=s1&SESSION_ID={submission}",
        "PROLIFIC_PID",
        "{{%PROLIFIC_PID%}}",
        f"{_COMPLETE}CDONE123",
        f"{_COMPLETE}C{{outcome}}",
        submissions=write_prolific_export,
    ),
    "connect": Case(
        "connect",
        {
            "completion_url": f"{_CONNECT}/0a1b2c3d4e/complete",
            "early": {outcome: f"{_CONNECT}/partial/{outcome}" for outcome in EARLY},
        },
        "participantId={worker}&assignmentId={submission}&projectId=p1",
        "participantId",
        "[participantId]",
        f"{_CONNECT}/0a1b2c3d4e/complete",
        f"{_CONNECT}/partial/{{outcome}}",
    ),
    "sona": Case(
        "sona",
        {"credit_url": f"{_CREDIT}XXXX"},
        "survey_code={worker}",
        "survey_code",
        "%SURVEY_CODE%",
        f"{_CREDIT}{{worker}}",
        f"{_SONA}/",
    ),
    "generic": Case(
        "generic",
        {
            "id_parameter": "rid",
            "return_url": "https://panel.example/done?rid={{ id }}&code={{ code }}",
            "early": {
                outcome: f"https://panel.example/{outcome}?rid={{{{ id }}}}" for outcome in EARLY
            },
        },
        "rid={worker}",
        "rid",
        "<RID>",
        "https://panel.example/done?rid={worker}&code={code}",
        "https://panel.example/{outcome}?rid={worker}",
    ),
}


def shown_code(page):
    found = re.search(r'id="code">(.*?)<', page)
    return found and html.unescape(found[1])


def way_back(page):
    """Where the page's return control leads, if it has one."""
    if link := re.search(r'id="return" href="(.*?)"', page):
        return html.unescape(link[1])
    return find_form(page).action if 'id="return"' in page else None


def query_of(address):
    return dict(parse_qsl(urlsplit(address).query, keep_blank_values=True))


def read_rows(path):
    if not path.exists():
        return []
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))

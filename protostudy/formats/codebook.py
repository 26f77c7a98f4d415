"""The export's tables: every column, in order, and what it holds."""

from protostudy.design import Design
from protostudy.design.description import describe_strata, describe_task
from protostudy.design.sample import Sample

CODEBOOK: dict[str, dict[str, str]] = {
    "participants": {
        "participant": "A random pseudonym.",
        "mode": "live, pilot, preview or simulated.",
        "version": "The hash of the design, items and pages that the participant met.",
        "recruiter": "Where the participant came from.",
        "task": "Empty if they left before assignment.",
        "arm": "A condition, or a row of the Latin square. Empty if they left before assignment.",
        "state": "active, lapsed, screened_out, withdrawn or finished.",
        "started": "When they consented, in UTC.",
        "finished": "When they finished, in UTC. It stays if they then withdrew.",
        "seconds": "From consent to finishing.",
        "pages": "How many pages they sent.",
        "failed_checks": "How many attention checks they failed.",
        "tab_leaves": "How often they left the tab.",
        "pastes": "How often they pasted.",
        "flags": "Any of speeding, identical, left_tab, pasted and automated, separated by spaces.",
        "excluded": "1 if their answers are left out of the analysis, or they did not finish.",
        "exclusion_reason": "Why. A researcher's own decision starts with 'researcher'.",
        "reward": "What they were offered for finishing.",
        "bonus_per_correct": "What they were offered for each right answer.",
    },
    "responses": {
        "participant": "The participant's pseudonym.",
        "item": "The item's id in stimuli.json.",
        "condition": "The condition under which the item was shown.",
        "response": "What was chosen, or unsure. For answer-first trials, after the advice.",
        "truth": "The item's true label or group.",
        "model_prediction": "The model's label, whether or not it was shown.",
        "task": "The task's name.",
        "kind": "The kind of task.",
        "stratum": "The stratum from which the item was drawn.",
        "rating": "The answer's place on the five-point scale, where a task has one.",
        "first_response": "For answer-first trials, the answer before the advice.",
        "confidence": "From 1, not at all confident, to 5.",
        "options": "How many responses there were to choose from, not counting unsure.",
        "position": "The trial's place among the participant's scored trials, from 1.",
        "seconds": "The time on the page that took the response.",
        "clock": "browser: from when the pictures had loaded. server: since the previous answer.",
        "example_labels": "The labels of the examples shown, in order, as a JSON list.",
        "excluded": "1 if the participant's answers are left out of the analysis.",
        "mode": "live, pilot, preview or simulated.",
        "target": "The right response.",
        "correct": "1 if the response is right. Unsure is not.",
    },
    "checks": {
        "participant": "The participant's pseudonym.",
        "kind": "quiz, instruction or nonsense.",
        "number": "Which try at the quiz, or which of the design's checks, from 1.",
        "passed": "1 or 0.",
    },
    "questionnaires": {
        "participant": "The participant's pseudonym.",
        "question": "The question's name. A condition ends with rating and comment.",
        "when": "before, after, or condition.",
        "condition": "For a rating or comment, the condition that it is about.",
        "kind": "choice, scale, number or text.",
        "answer": "The option, its number on a scale, the number or the text.",
    },
    "rulings": {
        "participant": "The participant's pseudonym.",
        "decision": "excluded or restored, by a researcher. A participant's last one holds.",
        "reason": "The researcher's reason.",
        "when": "When it was decided, in UTC.",
        "by_rules": "Why the exclusion rules alone leave them out. Empty if they do not.",
    },
}

_IN_FORMAT_1 = {
    "participants": "participant mode version recruiter task arm state started finished seconds "
    "pages failed_checks tab_leaves pastes flags excluded exclusion_reason",
    "responses": "participant item condition response truth model_prediction task kind stratum "
    "rating first_response confidence options position seconds clock example_labels excluded mode",
    "checks": "participant kind number passed",
    "questionnaires": "participant question when condition kind answer",
}
REQUIRED_COLUMNS = {table: names.split() for table, names in _IN_FORMAT_1.items()}
"""What every export has. An earlier one lacks the later tables and columns, so this never grows."""


def codebook(design: Design, sample: Sample) -> dict[str, dict[str, str]]:
    """`CODEBOOK`, with the labels that this study's strata and answers stand for."""
    responses = dict(CODEBOOK["responses"])
    responses["stratum"] = f"{responses['stratum']} {describe_strata(sample)}".strip()
    for task in design.tasks:
        for column, meaning in describe_task(task, sample).columns.items():
            responses[column] += f" In {task.name}, {meaning}"
    return CODEBOOK | {"responses": responses}

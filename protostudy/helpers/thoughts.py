"""The reasoning with which a model's text may begin."""

import re

from protostudy.helpers.text import trimmed

LONGEST_REASONING = 100_000

# Some models' prompts end with the opening tag, so that their text has only the closing one.
_THOUGHT = re.compile(
    r"\s*<think>(.*?)(?:</think>|\Z)|((?:(?!<think>).)*?)^</think>$", re.DOTALL | re.MULTILINE
)


def split_thought(text: str) -> tuple[str | None, str]:
    """Any reasoning, and the text that follows it."""
    if not ("think>" in text and (found := _THOUGHT.match(text))):
        return None, text
    return trimmed(found[1] or found[2] or "") or None, trimmed(text[found.end() :])

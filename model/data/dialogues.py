"""A cell of messages, as OpenAI's API and ShareGPT write them."""

import ast
from collections.abc import Iterator

from protostudy.bundle import MOST_TURNS
from protostudy.helpers.parsing import parse_json
from protostudy.helpers.text import trimmed

_EXAMPLE = 'Write a list such as [{"role": "user", "content": "Hello"}].'
_SPEAKERS = {
    alias: speaker
    for speaker, aliases in {
        "user": "user human prompter",
        "assistant": "assistant gpt chatgpt model bot ai function_call",
        "system": "system developer",
        "tool": "tool function observation",
    }.items()
    for alias in aliases.split()
}


def read_dialogue(cell: str) -> list[dict[str, str]]:
    """Each turn's speaker and text. Raises `ValueError`, with a cause and a remedy."""
    messages = _parsed(cell)
    if isinstance(messages, dict):
        messages = _first(messages, "messages", "conversations", "conversation")
    if not isinstance(messages, list):
        raise ValueError(f"The dialogue is not a list of messages. {_EXAMPLE}")
    if len(messages) > MOST_TURNS:
        raise ValueError(f"The dialogue has {len(messages):,} messages. Keep {MOST_TURNS} at most.")
    turns = []
    for number, message in enumerate(messages, start=1):
        role = _first(message, "role", "from", "speaker")
        if not (isinstance(role, str) and role.strip()):
            raise ValueError(f"Message {number} of the dialogue has no role. {_EXAMPLE}")
        parts = list(_texts(message))
        if not parts or not all(isinstance(part, str) for part in parts):
            raise ValueError(f"Message {number} of the dialogue is not all text. {_EXAMPLE}")
        text = trimmed("\n\n".join(map(str, parts)).replace("\r\n", "\n"))
        # Many a conversation begins with an empty system prompt.
        if text:
            speaker = _SPEAKERS.get(role.strip().casefold(), role.strip())
            turns.append({"speaker": speaker, "text": text})
    return turns


def _parsed(cell: str) -> object:
    try:
        return parse_json(cell)
    except ValueError as error:
        fault = str(error).replace("line 1 column", "character")
    try:
        return ast.literal_eval(cell)  # As pandas saves a list in CSV.
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        raise ValueError(f"The dialogue is not JSON: {fault}. {_EXAMPLE}") from None


def _texts(message: object) -> Iterator[object]:
    content = _first(message, "content", "value", "text")
    if isinstance(content, list):
        yield from (part if isinstance(part, str) else _first(part, "text") for part in content)
    elif content is not None:
        yield content
    calls = _first(message, "tool_calls")
    for call in (_first(each, "function") for each in calls) if isinstance(calls, list) else ():
        yield call and f"{_first(call, 'name')}({_first(call, 'arguments') or ''})"


def _first(found: object, *keys: str) -> object:
    values = map(found.get, keys) if isinstance(found, dict) else ()
    return next((value for value in values if value is not None), None)

"""Loading a pretrained model, and telling one set of weights from another."""

import hashlib
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import transformers
from numpy.typing import NDArray
from safetensors import SafetensorError
from torch import nn

from protostudy.errors import UserError


@contextmanager
def loading(name: str, remedy: str) -> Iterator[None]:
    """Load a pretrained model quietly, and make a failure the user's to mend."""
    transformers.logging.set_verbosity(logging.ERROR)
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        yield
    except (OSError, ValueError, ImportError, SafetensorError) as error:
        reason = str(error).strip().partition("\n")[0].rstrip(". ")
        cause = f"The encoder {name!r} cannot be loaded ({reason})."
        raise UserError(cause, remedy=remedy) from None


def digest(*parts: str | NDArray[Any] | nn.Module) -> str:
    found = hashlib.sha256()
    for part in parts:
        if isinstance(part, nn.Module):
            for tensor in part.state_dict().values():
                found.update(tensor.cpu().contiguous().numpy().data)
        else:
            found.update(part.encode() if isinstance(part, str) else part.tobytes())
        found.update(b"\0")
    return found.hexdigest()[:32]

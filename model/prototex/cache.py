"""The trunk's output on disk, under a name that changes with the texts and the encoder."""

import json
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from model.encoders.batches import Rows, batches_by_length, padding_mask
from model.encoders.pretrained import digest
from model.encoders.text import Encoder
from protostudy.errors import UserError
from protostudy.helpers.writing import remove_leftovers, writing

_STORED = torch.float16


class States:
    """Token states of some texts. They are read a batch at a time, so memory stays flat."""

    def __init__(self, encoder: Encoder, texts: Sequence[str], folder: Path) -> None:
        self._encoder, self._tokens = encoder, encoder.tokenise(texts)
        self.lengths: Rows = np.array(list(map(len, self._tokens)), dtype=np.int64)
        self.key = digest(encoder.fingerprint, json.dumps(self._tokens))
        self._path = folder / f"{self.key}.states"
        sizes = self.lengths * encoder.width * _STORED.itemsize
        self._starts, self._size = np.cumsum(sizes) - sizes, int(sizes.sum())

    def __len__(self) -> int:
        return len(self.lengths)

    @property
    def missing_bytes(self) -> int:
        whole = self._path.exists() and self._path.stat().st_size == self._size
        return 0 if whole else self._size

    def fill(self) -> "States":
        if self.missing_bytes:
            require_space(self._path.parent, self._size)
            with writing(self._path) as partial, partial.open("wb") as file:
                for row, states in self._encoder.run_trunk(self._tokens):
                    file.seek(self._starts[row])
                    file.write(states.to(_STORED).numpy().data)
        self._path.touch()
        return self

    def batch(self, rows: Rows) -> tuple[Tensor, Tensor]:
        """Padded states, and a mask of the real tokens."""
        mask = padding_mask(self.lengths[rows])
        states = torch.zeros(*mask.shape, self._encoder.width, dtype=_STORED)
        with self._path.open("rb", buffering=0) as file:
            for row, target in zip(rows, states.numpy(), strict=True):
                file.seek(self._starts[row])
                file.readinto(target[: self.lengths[row]].data)
        device = self._encoder.device.name
        return states.to(device).float(), mask.to(device)

    def means(self) -> Tensor:
        """One vector for each text, before any training."""
        means = torch.empty(len(self), self._encoder.width)
        for rows in batches_by_length(self.lengths):
            states, mask = self.batch(rows)
            means[rows] = (states.sum(1) / mask.sum(1, keepdim=True)).cpu()
        return means


def require_space(folder: Path, needed: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    remove_leftovers(folder)
    if (free := shutil.disk_usage(folder).free) < needed:
        raise UserError(
            f"This needs {needed / 1e6:,.0f} MB of disk, and {free / 1e6:,.0f} MB are free.",
            file=folder,
            remedy="Free some space, or use fewer texts or a smaller encoder.",
        )


@contextmanager
def cache_folder(given: Path | str | None) -> Iterator[Path]:
    """The given folder, or a temporary one."""
    if given is None:
        with tempfile.TemporaryDirectory(prefix="prototex-") as temporary:
            yield Path(temporary)
    else:
        Path(given).mkdir(parents=True, exist_ok=True)
        yield Path(given)

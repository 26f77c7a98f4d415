"""The trunk's output on disk, under a name that changes with the texts and the encoder."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from model.encoders.batches import Rows, batches_by_length, padding_mask
from model.encoders.pretrained import digest
from model.encoders.text import Encoder
from protostudy.helpers.writing import writing

_STORED = torch.float16


class States:
    """Token states of some texts. They are read a batch at a time, so memory stays flat."""

    def __init__(self, encoder: Encoder, texts: Sequence[str], folder: Path | str) -> None:
        self._encoder, self.tokens = encoder, encoder.tokenise(texts)
        self.lengths: Rows = np.array(list(map(len, self.tokens)), dtype=np.int64)
        self.key = digest(encoder.fingerprint, json.dumps(self.tokens))
        self._path = Path(folder, f"{self.key}.states")
        sizes = self.lengths * encoder.width * _STORED.itemsize
        self._starts, self._size = np.cumsum(sizes) - sizes, int(sizes.sum())

    def __len__(self) -> int:
        return len(self.lengths)

    def fill(self) -> "States":
        if not (self._path.exists() and self._path.stat().st_size == self._size):
            with writing(self._path) as partial, partial.open("wb") as file:
                for row, states in self._encoder.run_trunk(self.tokens):
                    file.seek(self._starts[row])
                    file.write(states.to(_STORED).numpy().data)
        self._path.touch()
        return self

    def batch(self, rows: Rows) -> tuple[Tensor, Tensor]:
        """Padded states, and a mask of the real tokens."""
        mask = torch.from_numpy(padding_mask(self.lengths[rows]))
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

"""A pretrained encoder, cut into a frozen trunk that runs once and top layers that train."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoConfig, AutoModel, AutoTokenizer

from model.encoders.batches import batches_by_length, padding_mask, unpadded_batches
from model.encoders.device import Device
from model.encoders.layers import TopLayers, layer_stack
from model.encoders.pretrained import digest, load_tokenizer, loading, token_ids
from model.helpers.progress import tracked
from model.settings import Recipe
from protostudy.errors import UserError

Tokens = list[list[int]]

_PROBES = ("Short.", "Far longer than the other. " * 50)
"""A text that gets padded, and one that is longer than a local window."""


class Encoder:
    def __init__(self, model: Any, tokenizer: Any, recipe: Recipe) -> None:
        self.config, self.tokenizer, self.name = model.config, tokenizer, recipe.encoder
        self.device = Device.best(recipe.precision)
        self.width: int = self.config.hidden_size
        # RoBERTa keeps two of its positions for itself.
        positions = getattr(self.config, "max_position_embeddings", None) or 4098
        self.max_tokens: int = min(recipe.max_tokens, tokenizer.model_max_length, positions - 2)
        trunk = model.get_encoder() if self.config.is_encoder_decoder else model
        if hasattr(trunk, "pooler"):
            trunk.pooler = None  # Unused, and random where the checkpoint has none.
        self.trunk: nn.Module = trunk.eval().requires_grad_(False).to(self.device.name)
        self.top = self._cut(recipe).requires_grad_(True).eval()

    @classmethod
    def pretrained(cls, recipe: Recipe) -> "Encoder":
        remedy = (
            "Check the network, and give a text model's name on the Hugging Face Hub, "
            "such as 'FacebookAI/roberta-base', or a folder made by `save_pretrained`."
        )
        with loading(recipe.encoder, remedy):
            tokenizer = load_tokenizer(recipe.encoder)
            model = AutoModel.from_pretrained(
                recipe.encoder, dtype=torch.float32, trust_remote_code=False
            )
        encoder = cls(model, tokenizer, recipe)
        if recipe.trained_layers and encoder._reads_padding:
            raise encoder._refusal("reads the padding in a batch", 0, recipe.trained_layers)
        if recipe.meaning:
            encoder.embeddings()  # A refusal should come before the training.
        return encoder

    @classmethod
    def untrained(cls, folder: Path, recipe: Recipe) -> "Encoder":
        """The shape that `save_shape` described, waiting for its weights."""
        config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
        model = AutoModel.from_config(config, dtype=torch.float32, trust_remote_code=False)  # type: ignore[no-untyped-call]
        return cls(model, AutoTokenizer.from_pretrained(folder, trust_remote_code=False), recipe)

    def save_shape(self, folder: Path) -> None:
        self.config.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)

    def embeddings(self) -> Tensor:
        """A row for each token of the vocabulary."""
        trunk: Any = self.trunk
        try:
            return torch.as_tensor(trunk.get_input_embeddings().weight).cpu()
        except (NotImplementedError, AttributeError):
            cause = f"{self.name!r} has no embeddings of words, which `meaning` is learned from."
            raise UserError(cause, remedy='Set `preset = "fast"`.') from None

    def tokenise(self, texts: Sequence[str]) -> Tokens:
        return list(token_ids(self.tokenizer, texts, self.max_tokens))

    def count_truncated(self, texts: Sequence[str]) -> int:
        tokens = token_ids(self.tokenizer, texts, self.max_tokens + 1)
        return sum(len(ids) > self.max_tokens for ids in tokens)

    def run_trunk(self, tokens: Tokens) -> Iterator[tuple[int, Tensor]]:
        """Each text's row and token states, shortest text first."""
        batches = unpadded_batches if self._reads_padding else batches_by_length
        for rows in tracked(batches(np.array(list(map(len, tokens)))), "Encoding"):
            with torch.no_grad(), self.device.autocast():
                states = self.top.inputs(*self._padded([tokens[row] for row in rows])).cpu()
            for row, padded in zip(rows, states, strict=True):
                yield int(row), padded[: len(tokens[row])]

    def _padded(self, tokens: Tokens) -> tuple[Tensor, Tensor]:
        padding = self.tokenizer.pad_token_id or 0
        ids = pad_sequence(list(map(torch.tensor, tokens)), True, padding).to(self.device.name)
        return ids, torch.from_numpy(padding_mask(list(map(len, tokens)))).to(self.device.name)

    @cached_property
    def fingerprint(self) -> str:
        """Changes whenever the trunk would give other states for the same tokens."""
        unpadded = ["unpadded"] * self._reads_padding
        return digest(self.config.to_json_string(), str(self.device), self.trunk, *unpadded)

    def _cut(self, recipe: Recipe) -> TopLayers:
        """Shorten the trunk, and return the layers to train."""
        count = getattr(self.config, "num_hidden_layers", 0)
        stack = layer_stack(self.trunk, count)
        dropped, trained = recipe.dropped_layers, recipe.trained_layers
        if dropped + trained and not stack:
            raise self._refusal("has no layers that can be taken apart", dropped, trained)
        if stack and count - dropped < max(trained, 1):
            raise UserError(
                f"{self.name!r} has {count} layers, too few to drop {dropped} and train {trained}.",
                remedy="Lower `dropped_layers` or `trained_layers`.",
            )
        del stack[count - dropped :]
        whole = self._probe(TopLayers(self.trunk, stack, [], self.device))
        if whole is None:
            raise self._refusal("cannot encode a text on its own", dropped, 0)
        alone = self._probe(TopLayers(self.trunk, stack, [], self.device), _PROBES[:1])
        # ConvBERT and FNet read the padding, whatever the mask says.
        self._reads_padding = alone is not None and not torch.allclose(
            whole[: len(alone)], alone, atol=1e-3
        )
        layers = list(stack[len(stack) - trained :])
        del stack[len(stack) - trained :]
        if layers:
            in_float32 = Device(self.device.name, torch.float32)
            parts = self._probe(TopLayers(self.trunk, stack, layers, in_float32))
            if parts is None or not torch.allclose(whole, parts, atol=1e-3):
                raise self._refusal("has top layers that cannot run alone", 0, trained)
        return TopLayers(self.trunk, stack, layers, self.device)

    @torch.no_grad()
    def _probe(self, top: TopLayers, texts: Sequence[str] = _PROBES) -> Tensor | None:
        """The last states of the texts' tokens."""
        ids, mask = self._padded(self.tokenise(texts))
        try:
            return top.forward(top.inputs(ids, mask), mask)[mask]
        except (TypeError, ValueError, RuntimeError, AttributeError, LookupError):
            return None

    def _refusal(self, fault: str, dropped: int, trained: int) -> UserError:
        """Its remedy is to set each of the given counts to zero."""
        counts = {"dropped_layers": dropped, "trained_layers": trained}
        changes = " and ".join(f"`{key} = 0`" for key, count in counts.items() if count)
        remedy = f"Set {changes}." if changes else "Name a text encoder, such as BERT."
        return UserError(f"{self.name!r} {fault}.", remedy=remedy)


class TextEmbedder:
    """A whole, frozen encoder that turns texts into vectors."""

    def __init__(self, name: str) -> None:
        recipe = Recipe(
            encoder=name, dropped_layers=0, trained_layers=0, max_tokens=256, precision="float32"
        )
        self._encoder = Encoder.pretrained(recipe)

    @property
    def fingerprint(self) -> str:
        vocabulary = sorted(self._encoder.tokenizer.get_vocab().items())
        return digest(self._encoder.fingerprint, str(vocabulary))

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """The mean of each text's token states in the last layer."""
        vectors = np.empty((len(texts), self._encoder.width), dtype=np.float32)
        for row, states in self._encoder.run_trunk(self._encoder.tokenise(texts)):
            vectors[row] = states.mean(0).numpy()
        return vectors

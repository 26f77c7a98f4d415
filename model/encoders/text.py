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

from model.encoders.batches import batches_by_length, padding_mask
from model.encoders.device import Device
from model.encoders.pretrained import digest, loading
from model.progress import tracked
from model.settings import Recipe
from protostudy.errors import UserError

Tokens = list[list[int]]


class TopLayers(nn.Module):
    def __init__(self, layers: Sequence[nn.Module], device: Device) -> None:
        super().__init__()
        self.layers, self.device = nn.ModuleList(layers), device

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        dtype = self.device.dtype
        blocked = (~mask[:, None, None, :]).to(dtype) * torch.finfo(dtype).min
        with self.device.autocast():
            for layer in self.layers:
                output = layer(states, blocked)
                states = output[0] if isinstance(output, tuple) else output
        return states.float()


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
        self.top = TopLayers(self._cut(recipe), self.device).requires_grad_(True).eval()

    @classmethod
    def pretrained(cls, recipe: Recipe) -> "Encoder":
        remedy = (
            "Check the network, and give a text model's name on the Hugging Face Hub, "
            "such as 'FacebookAI/roberta-base', or a folder made by `save_pretrained`."
        )
        with loading(recipe.encoder, remedy):
            tokenizer = AutoTokenizer.from_pretrained(recipe.encoder, trust_remote_code=False)
            if len(tokenizer) <= len(tokenizer.all_special_tokens):
                raise ValueError("it has no tokenizer files")
            model = AutoModel.from_pretrained(
                recipe.encoder, dtype=torch.float32, trust_remote_code=False
            )
        return cls(model, tokenizer, recipe)

    @classmethod
    def untrained(cls, folder: Path, recipe: Recipe) -> "Encoder":
        """The shape that `save_shape` described, waiting for its weights."""
        config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
        model = AutoModel.from_config(config, dtype=torch.float32, trust_remote_code=False)  # type: ignore[no-untyped-call]
        return cls(model, AutoTokenizer.from_pretrained(folder, trust_remote_code=False), recipe)

    def save_shape(self, folder: Path) -> None:
        self.config.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)

    def tokenise(self, texts: Sequence[str]) -> Tokens:
        return self._tokenise(texts, self.max_tokens)

    def count_truncated(self, texts: Sequence[str]) -> int:
        return sum(len(ids) > self.max_tokens for ids in self._tokenise(texts, self.max_tokens + 1))

    def _tokenise(self, texts: Sequence[str], limit: int) -> Tokens:
        # The tokenizer keeps offsets and more for all that it is given, so it is given little.
        chunks = (list(texts[start : start + 1000]) for start in range(0, len(texts), 1000))
        encoded = (self.tokenizer(chunk, truncation=True, max_length=limit) for chunk in chunks)
        return [ids for chunk in encoded for ids in chunk["input_ids"]]

    def run_trunk(self, tokens: Tokens) -> Iterator[tuple[int, Tensor]]:
        """Each text's row and token states, shortest text first."""
        for rows in tracked(batches_by_length(np.array(list(map(len, tokens)))), "Encoding"):
            with self.device.autocast():
                states = self._trunk_states([tokens[row] for row in rows])[0].cpu()
            for row, padded in zip(rows, states, strict=True):
                yield int(row), padded[: len(tokens[row])]

    @torch.no_grad()
    def _trunk_states(self, tokens: Tokens) -> tuple[Tensor, Tensor]:
        padding = self.tokenizer.pad_token_id or 0
        ids = pad_sequence(list(map(torch.tensor, tokens)), True, padding).to(self.device.name)
        mask = padding_mask(list(map(len, tokens))).to(self.device.name)
        return self.trunk(input_ids=ids, attention_mask=mask.long()).last_hidden_state, mask

    @cached_property
    def fingerprint(self) -> str:
        """Changes whenever the trunk would give other states for the same tokens."""
        return digest(self.config.to_json_string(), str(self.device), self.trunk)

    def _cut(self, recipe: Recipe) -> list[nn.Module]:
        """Shorten the trunk, and return the layers to train."""
        if not recipe.dropped_layers + recipe.trained_layers:
            return []
        unsuitable = UserError(
            f"The layers of {self.name!r} cannot be run one by one.",
            remedy="Use a BERT-, RoBERTa- or BART-like encoder, "
            "or set `trained_layers` and `dropped_layers` to 0.",
        )
        count = getattr(self.config, "num_hidden_layers", 0)
        lists = (module for module in self.trunk.modules() if isinstance(module, nn.ModuleList))
        layers = next((found for found in lists if len(found) == count), None)
        if layers is None:
            raise unsuitable
        kept = count - recipe.dropped_layers
        if kept < max(recipe.trained_layers, 1):
            raise UserError(
                f"{self.name!r} has {count} layers, too few to drop {recipe.dropped_layers} "
                f"and train {recipe.trained_layers}.",
                remedy="Lower `dropped_layers` or `trained_layers`.",
            )
        del layers[kept:]
        top = list(layers[kept - recipe.trained_layers :])
        probe = self.tokenise(["Short.", "A longer text, so that the other one is padded."])
        try:
            whole, mask = self._trunk_states(probe)
            del layers[kept - recipe.trained_layers :]
            in_float32 = TopLayers(top, Device(self.device.name, torch.float32))
            parts = in_float32(*self._trunk_states(probe))
        except (TypeError, ValueError, RuntimeError, AttributeError):
            raise unsuitable from None
        if not torch.allclose(whole[mask], parts[mask], atol=1e-3):
            raise unsuitable
        return top


def _whole(encoder: str) -> Encoder:
    return Encoder.pretrained(
        Recipe(
            encoder=encoder, dropped_layers=0, trained_layers=0, max_tokens=256, precision="float32"
        )
    )


def embed_texts(encoder: str, texts: Sequence[str]) -> NDArray[np.float32]:
    """The mean of each text's token states in the encoder's last layer."""
    whole = _whole(encoder)
    vectors = np.empty((len(texts), whole.width), dtype=np.float32)
    for row, states in whole.run_trunk(whole.tokenise(texts)):
        vectors[row] = states.mean(0).numpy()
    return vectors


def encoder_fingerprint(encoder: str) -> str:
    whole = _whole(encoder)
    return digest(whole.fingerprint, str(sorted(whole.tokenizer.get_vocab().items())))

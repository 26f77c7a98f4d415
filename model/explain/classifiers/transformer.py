"""What Hugging Face's text and image classifiers share."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, nullcontext
from typing import Any

import torch
from torch import Tensor, nn

from model.encoders.device import Device
from model.encoders.pretrained import digest, loading
from model.explain.classifiers.base import Floats, Reading
from protostudy.errors import UserError


class Transformer:
    """A trained model, its labels, and the input of its last linear layer."""

    def __init__(self, name: str, auto_class: Any, remedy: str) -> None:
        with loading(name, remedy, "classifier"):
            model, found = auto_class.from_pretrained(
                name, dtype=torch.float32, trust_remote_code=False, output_loading_info=True
            )
        self.config, self._device = model.config, Device.best("mixed")
        count = self.config.num_labels
        self._heads = [
            layer
            for layer in model.modules()
            if isinstance(layer, nn.Linear) and layer.out_features == count
        ]
        if found["missing_keys"] or not self._heads:
            raise UserError(f"{name!r} has no trained linear layer for classes.", remedy=remedy)
        if count < 2 or self.config.problem_type in ("regression", "multi_label_classification"):
            cause = f"{name!r} does not choose one class of several."
            raise UserError(cause, remedy="Import its output with `protostudy import`.")
        self.labels = tuple(str(self.config.id2label[number]) for number in range(count))
        self.fingerprint = digest(self.config.to_json_string(), model)
        self._model = model.eval().to(self._device.name)

    @torch.inference_mode()
    def read(self, batch: Mapping[str, Tensor], *, with_states: bool = False) -> Reading:
        """In float32, so that its answers are those that it gives anywhere else."""
        calls: list[tuple[Tensor, Tensor]] = []
        with ExitStack() as hooks:
            for head in self._heads:
                hook = head.register_forward_hook(lambda _, x, y: calls.append((x[0], y)))
                hooks.enter_context(hook)
            answer = self._run(batch, output_hidden_states=with_states)
        logits, (vectors, outputs) = answer.logits, calls[-1]
        if outputs.ndim == 3:
            # A language model scores every token, and then keeps one token's scores.
            positions = (outputs - logits[:, None]).abs().sum(2).argmin(1)
            vectors = vectors[torch.arange(len(vectors)), positions]
        layers = answer.get("hidden_states") or answer.get("encoder_hidden_states")
        states = _summary(layers) if layers else None
        return Reading(logits.cpu().numpy(), vectors.cpu().numpy(), states)

    @torch.no_grad()
    def logits(self, batch: Mapping[str, Tensor], exact: bool) -> Floats:
        """Unless `exact`, in 16 bits where those are faster, for an attribution's many passes."""
        with nullcontext() if exact else self._device.autocast():
            logits: Tensor = self._run(batch).logits
        return logits.float().cpu().numpy()

    def _run(self, batch: Mapping[str, Tensor], **options: bool) -> Any:
        return self._model(**{k: batch[k].to(self._device.name) for k in batch}, **options)


def _summary(layers: Sequence[Tensor]) -> Floats:
    """The mean state of the tokens, none of which is padding. Each layer counts the same."""
    # A few families, such as OPT, project their last layer to another width.
    means = [layer.mean(1) for layer in layers if layer.shape[2:] == layers[0].shape[2:]]
    return nn.functional.normalize(torch.stack(means).flatten(2), dim=2).mean(0).cpu().numpy()

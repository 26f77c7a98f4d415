"""Where tensors live, and in how many bits the encoder runs."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel


@dataclass(frozen=True)
class Device:
    name: str
    dtype: torch.dtype

    @classmethod
    def best(cls, precision: str) -> "Device":
        if torch.cuda.is_available():
            native = torch.cuda.is_bf16_supported(including_emulation=False)
            name, mixed = "cuda", torch.bfloat16 if native else torch.float16
        else:
            # Emulated bfloat16 is slower than float32.
            native = torch.cpu._is_avx512_bf16_supported()
            name, mixed = "cpu", torch.bfloat16 if native else torch.float32
            # oneDNN and torch each keep a kernel for every batch shape, which takes a gigabyte.
            for capacity in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
                os.environ.setdefault(capacity, "32")
        return cls(name, mixed if precision == "mixed" else torch.float32)

    @contextmanager
    def autocast(self) -> Iterator[None]:
        # CUDA's fused attention plans anew for each batch shape, and its gradients vary by run.
        attention = sdpa_kernel(SDPBackend.MATH) if self.name == "cuda" else nullcontext()
        with attention, torch.autocast(self.name, self.dtype, self.dtype != torch.float32):
            yield

    def __str__(self) -> str:
        return f"{self.name} in {str(self.dtype).removeprefix('torch.')}"

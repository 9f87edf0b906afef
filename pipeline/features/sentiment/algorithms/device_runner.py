"""Run a torch network on the best available device, recovering from out-of-memory errors."""

import logging
from collections.abc import Callable, Sequence, Sized
from typing import Any

import numpy as np
import polars as pl
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from ..model_store import Model
from . import int8
from .engine import Engine
from .linear import FloatArray

log = logging.getLogger(__name__)

#: Tokens in a batch, padding included. A CPU is fastest with a batch that stays in its cache.
CPU_BATCH_TOKENS, GPU_BATCH_TOKENS = 1_024, 32_768
_CALIBRATION_POSTS = (
    "雨下了一整夜，楼下的车全泡了，物业电话一直打不通，真的要气死了[怒]",
    "#防汛# 【市气象台发布暴雨橙色预警】预计未来6小时降雨量将达50毫米以上，请注意防范。",
    "谢谢连夜赶来的救援队，大家都平安到家了！加油[心]",
    "新买的手机用了3天就发烫？客服说ok，有点失望……",
)

#: Maps row indices to the logits of those rows.
BatchForward = Callable[[NDArray[np.intp]], Tensor]
#: Row indices and their logits, which a GPU may still be computing.
PendingBatch = tuple[NDArray[np.intp], Tensor]


def copy_to_device(array: NDArray[Any], device: torch.device) -> Tensor:
    """Return `array` on `device`. A copy to CUDA goes through pinned memory, so it does not wait for the device."""
    tensor = torch.from_numpy(array)
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor.to(device)


def select_device() -> str:
    """Return the first available of `cuda`, `mps` and `cpu`."""
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def _is_out_of_memory(error: Exception) -> bool:
    # Only CUDA has an exception of its own for this.
    markers = ("out of memory", "can't allocate memory", "not enough memory", "alloc_failed")
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or any(
        marker in str(error).lower() for marker in markers
    )


def release_memory() -> None:
    """Empty the GPU allocator's cache, if there is a GPU."""
    if select_device() != "cpu":
        getattr(torch, select_device()).empty_cache()


class NetworkEngine(Engine):
    """An engine whose `module` is moved to a GPU, in half precision, when there is one."""

    def __init__(self, model: Model, module: nn.Module, output_count: int) -> None:
        super().__init__(model)
        self.module, self.output_count = module.eval(), output_count
        self._parameter_count = sum(weight.numel() for weight in module.parameters())
        self._saved_bytes = 0
        try:
            self.move_to_device(select_device())
        except RuntimeError as error:
            if not _is_out_of_memory(error):
                raise
            self.move_to_device("cpu")

    def move_to_device(self, device: str) -> None:
        """Move the module to `device`, in float32 on a CPU and float16 on a GPU."""
        on_cpu = device == "cpu"
        # Cast on the CPU, so that float32 weights never occupy GPU memory.
        self.module = self.module.to("cpu").to(torch.float32 if on_cpu else torch.float16).to(device)
        self.device, self.precision = device, "float32" if on_cpu else "float16"
        self.batch_tokens = CPU_BATCH_TOKENS if on_cpu else GPU_BATCH_TOKENS
        if device == "cuda":
            # cuDNN builds an attention plan for each new shape, and length-sorted batches rarely repeat one.
            torch.backends.cuda.enable_cudnn_sdp(False)
        release_memory()

    @property
    def size(self) -> int:
        return super().size + self._parameter_count * (4 if self.device == "cpu" else 2) - self._saved_bytes

    def use_int8(self) -> None:
        """Quantise the encoder, if it runs on a CPU that gains by it."""
        if self.device == "cpu" and int8.select_engine():
            self._saved_bytes = int8.quantize_module(self.module, lambda: self.predict(pl.Series(_CALIBRATION_POSTS)))
            self.precision = "int8"
        elif self.device == "cpu":
            log.warning("int8 needs an ARM processor or an x86 processor with AVX2; using float32")

    def launch_batches(self, lengths: NDArray[np.int64], forward: BatchForward) -> list[PendingBatch]:
        """Run `forward` on batches of rows in descending order of `lengths`, without waiting for the device.

        When memory runs out, halve the batch; at one post, fall back to the CPU.
        """
        order, batches, completed_count = np.argsort(-lengths, kind="stable"), [], 0
        while completed_count < len(order):
            max_length = max(1, int(lengths[order[completed_count]]))
            rows = order[completed_count : completed_count + max(1, self.batch_tokens // max_length)]
            if (logits := _try_forward(forward, rows)) is not None:
                batches.append((rows, logits))
                completed_count += len(rows)
            elif len(rows) > 1:
                self.batch_tokens = len(rows) // 2 * max_length
                release_memory()
            elif self.device != "cpu":
                log.warning("%s is out of memory; falling back to the CPU", self.device)
                self.move_to_device("cpu")
            else:
                raise MemoryError
        return batches

    def collect_logits(self, batches: list[PendingBatch]) -> FloatArray:
        """Wait for the result of `launch_batches`, and return its logits in row order."""
        logits = np.zeros((sum(len(rows) for rows, _ in batches), self.output_count), dtype=np.float32)
        for rows, batch_logits in batches:
            logits[rows] = batch_logits.cpu().float().numpy()
        return logits

    def compute_logits(self, posts: Sequence[Sized], forward: Callable[[list[Any]], Tensor]) -> FloatArray:
        """Return the logits of tokenized `posts`. `forward` maps a batch of them to its logits."""
        lengths = np.fromiter(map(len, posts), np.int64)
        return self.collect_logits(self.launch_batches(lengths, lambda rows: forward([posts[row] for row in rows])))


def _try_forward(forward: BatchForward, rows: NDArray[np.intp]) -> Tensor | None:
    """Return the logits, or None if memory ran out. The failed batch's tensors are freed on return."""
    try:
        with torch.inference_mode():
            return forward(rows)
    except (RuntimeError, MemoryError) as error:
        if _is_out_of_memory(error):
            return None
        raise

"""8-bit integer linear layers for x86 and ARM processors.

torch's dynamic quantisation uses one range per batch, so a post's score depends on the rest of the batch, and
BERT's outlier activations dominate the range. Here each token has its own range, and input channels are smoothed
first (Xiao et al., "SmoothQuant").
"""

import platform
import warnings
from collections.abc import Callable

import torch
from torch import Tensor, nn

#: Weights use 7 bits, because AVX2 adds two products in 16.
_WEIGHT_LIMIT = 63
_INPUT_LIMIT = 127


def select_engine() -> bool:
    """Select torch's quantized engine for this processor, and return whether there is one.

    On x86 the default applies, which is `onednn` on Windows. On ARM, torch never defaults to `qnnpack`.
    """
    if platform.machine() in ("aarch64", "arm64") and "qnnpack" in torch.backends.quantized.supported_engines:
        torch.backends.quantized.engine = "qnnpack"
        return True
    has_engine = torch.backends.quantized.engine in ("x86", "fbgemm", "onednn")
    return has_engine and torch.backends.cpu.get_cpu_capability().startswith("AVX")


class Int8Linear(nn.Module):
    """A quantized linear layer. `channel_maxima` is the typical maximum magnitude of each input channel."""

    def __init__(self, linear: nn.Linear, channel_maxima: Tensor) -> None:
        super().__init__()
        weight = linear.weight.detach()
        smoothing_factors = (channel_maxima.clamp(min=1e-3) / weight.abs().amax(0).clamp(min=1e-3)).sqrt()
        weight = weight * smoothing_factors
        scales = weight.abs().amax(1).clamp(min=1e-8) / _WEIGHT_LIMIT
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "torch.quantize_per_tensor")  # deprecated, with no successor for AVX2
            quantized_weight = torch.quantize_per_channel(
                weight, scales, torch.zeros_like(scales).long(), 0, torch.qint8
            )
        self._packed = torch.ops.quantized.linear_prepack(quantized_weight, None)
        self._has_static_operator = torch.backends.quantized.engine in ("x86", "fbgemm")
        self._inverse = 1 / smoothing_factors
        self._bias = torch.zeros(linear.out_features) if linear.bias is None else linear.bias.detach()

    def forward(self, inputs: Tensor) -> Tensor:
        """Apply the layer, quantizing each token with its own range."""
        inputs = inputs * self._inverse
        ranges = torch.maximum(inputs.amax(-1, keepdim=True), -inputs.amin(-1, keepdim=True)).clamp(min=1e-8)
        product = self._multiply_weights(inputs.div_(ranges))
        return torch.addcmul(self._bias, product, ranges, out=product)

    def _multiply_weights(self, inputs: Tensor) -> Tensor:
        """Multiply `inputs`, whose values are in [-1, 1], by the packed weights."""
        if self._has_static_operator:
            return torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32(
                inputs, 1 / _INPUT_LIMIT, 128, self._packed
            )
        # Other engines lack that operator, and the dynamic one derives the scale from the batch's minimum and maximum.
        # An extra row that holds -1 and 1 fixes both, so a token's result does not depend on the rest of the batch.
        sentinel_row = inputs.new_ones(1, inputs.shape[-1])
        sentinel_row[0, 0] = -1
        product = torch.ops.quantized.linear_dynamic(torch.cat([inputs.flatten(0, -2), sentinel_row]), self._packed)
        return product[:-1].unflatten(0, inputs.shape[:-1])


def quantize_module(module: nn.Module, run_calibration: Callable[[], object]) -> int:
    """Quantize the linear layers in the module's encoder layers, and return the number of bytes saved.

    `run_calibration` runs the module on typical input to measure each channel's range.
    """
    layers = {
        name: layer
        for name, layer in module.named_modules()
        if isinstance(layer, nn.Linear) and any(part.isdigit() for part in name.split("."))
    }
    channel_maxima = {layer: torch.zeros(layer.in_features) for layer in layers.values()}

    def record_maxima(layer: nn.Linear, inputs: tuple[Tensor]) -> None:
        channel_maxima[layer] = torch.maximum(channel_maxima[layer], inputs[0].abs().flatten(0, -2).amax(0))

    hooks = [layer.register_forward_pre_hook(record_maxima) for layer in layers.values()]
    run_calibration()
    for hook, (name, layer) in zip(hooks, layers.items(), strict=True):
        hook.remove()
        module.set_submodule(name, Int8Linear(layer, channel_maxima[layer]))
    return sum(3 * layer.weight.numel() for layer in layers.values())

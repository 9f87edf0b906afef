"""A pretrained BERT or XLM-R encoder, shortened for the CPU and tuned through a low-rank adapter.

The lower layers stay frozen and read tokens. Above them the tokens of each word are averaged into one
position, which nearly halves the work (after Dai et al., "Funnel-Transformer"). The upper layers carry the
adapter (Hu et al., "LoRA"), and the topmost layers of the base model are not used.
"""

from typing import Any

import torch
from torch import Tensor, nn

from .bert_tokens import IndexArray, TokenBatch
from .device_runner import copy_to_device


class LowRankLinear(nn.Module):
    """A frozen linear layer plus a trainable low-rank correction."""

    def __init__(self, base: nn.Linear, rank: int) -> None:
        super().__init__()
        self.base = base
        self.down = nn.Parameter(torch.randn(rank, base.in_features) * base.in_features**-0.5 * 0.6)
        self.up = nn.Parameter(torch.zeros(base.out_features, rank))

    def forward(self, inputs: Tensor) -> Tensor:
        """Return the base layer's output plus the low-rank correction."""
        return torch.add(self.base(inputs), inputs @ self.down.T @ self.up.T)

    def merge_weights(self) -> nn.Linear:
        """Add the correction to the base layer's weights in place, and return that layer."""
        self.base.weight.data += self.up.data @ self.down.data
        return self.base


class AdaptedEncoder(nn.Module):
    """An encoder that maps posts to logits: three for polarity, then six for emotion."""

    def __init__(self, base: Any, frozen_layer_count: int, layer_count: int, rank: int, output_count: int = 9) -> None:
        super().__init__()
        base.requires_grad_(False).eval()
        self.embeddings = base.embeddings
        self.lower = base.encoder.layer[:frozen_layer_count]
        self.upper = base.encoder.layer[frozen_layer_count:layer_count]
        for name, module in list(self.upper.named_modules()):
            if isinstance(module, nn.Linear):
                self.upper.set_submodule(name, LowRankLinear(module, rank))
        self.focus = nn.Linear(base.config.hidden_size, 1, bias=False)
        self.head = nn.Linear(base.config.hidden_size, output_count)
        nn.init.zeros_(self.focus.weight)
        nn.init.zeros_(self.head.weight)

    def get_adapter_weights(self) -> dict[str, Tensor]:
        """Return the trainable weights, excluding the base model's."""
        return {name: weight.detach() for name, weight in self.named_parameters() if weight.requires_grad}

    def merge_adapter(self) -> None:
        """Merge the adapter into the base weights, which removes its inference cost."""
        for name, module in list(self.upper.named_modules()):
            if isinstance(module, LowRankLinear):
                self.upper.set_submodule(name, module.merge_weights())

    @torch.no_grad()
    def compute_word_vectors(self, tokens: TokenBatch) -> Tensor:
        """Run the frozen layers, and return a zero-padded (posts, words, hidden) tensor."""
        device = self.focus.weight.device
        ids, word_indices = (copy_to_device(array, device) for array in (tokens.ids, tokens.word_indices))
        hidden = _apply_layers(self.lower, self.embeddings(input_ids=ids), word_indices >= 0)
        words = torch.arange(int(tokens.word_counts.max()), device=device)
        membership = (word_indices[:, None, :] == words[:, None]).to(hidden.dtype)
        return (membership / membership.sum(-1, keepdim=True).clamp(min=1)) @ hidden

    def forward(self, word_vectors: Tensor, word_counts: IndexArray) -> Tensor:
        """Apply the upper layers, attention pooling and the head to the padded `word_vectors`."""
        hidden = word_vectors.to(self.focus.weight)
        words = torch.arange(hidden.shape[1], device=hidden.device)
        valid_mask = words < copy_to_device(word_counts, hidden.device)[:, None]
        hidden = _apply_layers(self.upper, hidden, valid_mask)
        weights = self.focus(hidden).masked_fill(~valid_mask[..., None], -torch.inf).softmax(1)
        logits: Tensor = self.head((weights * hidden).sum(1))
        return logits


def _apply_layers(layers: nn.ModuleList, hidden: Tensor, valid_mask: Tensor) -> Tensor:
    mask = torch.zeros_like(valid_mask, dtype=hidden.dtype).masked_fill(~valid_mask, torch.finfo(hidden.dtype).min)
    for layer in layers:
        hidden = layer(hidden, mask[:, None, None, :])
    return hidden

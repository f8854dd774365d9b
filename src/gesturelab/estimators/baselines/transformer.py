"""A Transformer encoder (Vaswani et al. 2017) on patches of a series, as in ViT."""

import torch
from torch import nn

from gesturelab.core.steps import step

LONGEST_WAVE = 100  # in patches, of the sines that give a position; the paper's texts are longer


@step(version=1)
class Transformer(nn.Module):
    """Maps a batch of series, examples × channels × steps, to logits, examples × classes.

    Args:
        channels, classes: given by `gesturelab.Network`.
        width: of each token. It must be even, and a multiple of `heads`.
        layers, heads: of the encoder.
        patch: steps in each token.
        dropout: the share of values that are dropped in the encoder.
    """

    def __init__(
        self,
        channels: int,
        classes: int,
        width: int = 64,
        layers: int = 2,
        heads: int = 4,
        patch: int = 4,
        dropout: float = 0.1,
    ) -> None:
        super().__init__()
        self.embedding = nn.Conv1d(channels, width, patch, stride=patch)
        layer = nn.TransformerEncoderLayer(
            width, heads, 2 * width, dropout, "gelu", batch_first=True, norm_first=True
        )
        self.encoder = nn.TransformerEncoder(
            layer, layers, nn.LayerNorm(width), enable_nested_tensor=False
        )
        self.output = nn.Linear(width, classes)

    def forward(self, series: torch.Tensor) -> torch.Tensor:
        tokens = self.embedding(series).transpose(1, 2)
        tokens = tokens + _positions(*tokens.shape[1:]).to(tokens.device)
        return self.output(self.encoder(tokens).mean(dim=1))


def _positions(count: int, width: int) -> torch.Tensor:
    """Return the sinusoidal position encoding, as count × width."""
    rates = LONGEST_WAVE ** -(torch.arange(0, width, 2) / width)
    angles = torch.outer(torch.arange(count), rates)
    return torch.cat([angles.sin(), angles.cos()], dim=1)

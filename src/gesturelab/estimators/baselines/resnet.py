"""A residual network for time series (Wang, Yan and Oates, IJCNN 2017)."""

import torch
from torch import nn

from gesturelab.core.steps import step

KERNEL_SIZES = (7, 5, 3)  # of a block's convolutions; the paper's first is 8


@step(version=1)
class ResNet(nn.Module):
    """Maps a batch of series, examples × channels × steps, to logits, examples × classes.

    Unlike the paper's, each block halves the steps, so that the last one sees the whole gesture.

    Args:
        channels, classes: given by `gesturelab.Network`.
        width: channels of the first block. The other two have twice as many.
        dropout: the share of values that are dropped before the last layer.
    """

    def __init__(self, channels: int, classes: int, width: int = 48, dropout: float = 0.2) -> None:
        super().__init__()
        self.blocks = nn.Sequential(
            _Block(channels, width), _Block(width, 2 * width), _Block(2 * width, 2 * width)
        )
        self.output = nn.Sequential(nn.Dropout(dropout), nn.Linear(2 * width, classes))

    def forward(self, series: torch.Tensor) -> torch.Tensor:
        return self.output(self.blocks(series).mean(dim=2))


class _Block(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        first, second, third = KERNEL_SIZES
        self.layers = nn.Sequential(
            _convolution(inputs, outputs, first, stride=2),
            nn.ReLU(),
            _convolution(outputs, outputs, second),
            nn.ReLU(),
            _convolution(outputs, outputs, third),
        )
        self.shortcut = _convolution(inputs, outputs, 1, stride=2)

    def forward(self, series: torch.Tensor) -> torch.Tensor:
        return torch.relu(self.layers(series) + self.shortcut(series))


def _convolution(inputs: int, outputs: int, size: int, stride: int = 1) -> nn.Module:
    convolution = nn.Conv1d(inputs, outputs, size, stride, padding=size // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm1d(outputs))

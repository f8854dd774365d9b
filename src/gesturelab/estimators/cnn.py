"""A small convolutional network over any sensor's series: a baseline, and an example to copy."""

import torch
from torch import nn

from gesturelab.core.steps import step


@step(version=1)
class SmallCNN(nn.Module):
    """Maps a batch of series, examples × channels × steps, to logits, examples × classes.

    Args:
        channels, classes: given by `gesturelab.Network`.
        width: channels of each hidden layer.
        dropout: the share of values that are dropped before the last layer.
    """

    def __init__(self, channels: int, classes: int, width: int = 64, dropout: float = 0.3) -> None:
        super().__init__()
        phases = 4  # of the gesture, kept apart so that their order counts
        self.layers = nn.Sequential(
            *_block(channels, width),
            *_block(width, width),
            *_block(width, width),
            nn.AdaptiveAvgPool1d(phases),
            nn.Flatten(),
            nn.Dropout(dropout),
            nn.Linear(phases * width, classes),
        )

    def forward(self, series: torch.Tensor) -> torch.Tensor:
        return self.layers(series)


def _block(inputs: int, outputs: int) -> list[nn.Module]:
    return [
        nn.Conv1d(inputs, outputs, kernel_size=5, padding="same"),
        nn.BatchNorm1d(outputs),
        nn.ReLU(),
        nn.MaxPool1d(2, ceil_mode=True),
    ]

"""A recurrent baseline: convolutions and then an LSTM (Ordóñez and Roggen, Sensors 2016)."""

import torch
from torch import nn

from gesturelab.core.steps import step


@step(version=1)
class LSTM(nn.Module):
    """Maps a batch of series, examples × channels × steps, to logits, examples × classes.

    Unlike the paper's, it reads both ways, and the answer comes from the mean over all steps.

    Args:
        channels, classes: given by `gesturelab.Network`.
        width: of the convolutions, and of the LSTM's state in each direction.
        dropout: the share of values that are dropped before and after the LSTM.
    """

    def __init__(self, channels: int, classes: int, width: int = 64, dropout: float = 0.3) -> None:
        super().__init__()
        self.convolutions = nn.Sequential(*_block(channels, width), *_block(width, width))
        self.lstm = nn.LSTM(width, width, batch_first=True, bidirectional=True)
        self.dropout = nn.Dropout(dropout)
        self.output = nn.Linear(2 * width, classes)

    def forward(self, series: torch.Tensor) -> torch.Tensor:
        steps = self.convolutions(series).transpose(1, 2)
        states, _ = self.lstm(self.dropout(steps))
        return self.output(self.dropout(states.mean(dim=1)))


def _block(inputs: int, outputs: int) -> list[nn.Module]:
    return [nn.Conv1d(inputs, outputs, 5, stride=2, padding=2), nn.BatchNorm1d(outputs), nn.ReLU()]

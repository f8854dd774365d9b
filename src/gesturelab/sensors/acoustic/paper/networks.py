"""Build the paper's two 9-layer networks (sec. 3.4).

Each has three pairs of convolution and max pooling, then average pooling, dense and softmax. The
softmax is applied by `gesturelab.Network`. Average pooling leaves a coarse grid, since the order
of a gesture's strokes and the sign of their shift tell it apart.
"""

from torch import nn

from gesturelab.core.steps import step

DROPOUT = 0.3


@step(version=1)
def spectrogram_cnn(channels: int, classes: int) -> nn.Module:
    """Build the network for images of 128 frames × 32 frequencies."""
    layers: list[nn.Module] = []
    for inputs, outputs in ((channels, 8), (8, 16), (16, 32)):
        layers.append(nn.Conv2d(inputs, outputs, 3, padding=1))
        layers += [nn.BatchNorm2d(outputs), nn.MaxPool2d(2), nn.ReLU()]
    layers += [nn.AvgPool2d((2, 1)), nn.Flatten(), nn.Dropout(DROPOUT)]
    return nn.Sequential(*layers, nn.Linear(32 * 8 * 4, classes))


@step(version=1)
def waveform_cnn(channels: int, classes: int) -> nn.Module:
    """Build the network for waveforms of any length."""
    layers: list[nn.Module] = []
    blocks = ((channels, 8, 64, 32, 8), (8, 16, 9, 1, 4), (16, 32, 9, 1, 2))
    for inputs, outputs, size, stride, pool in blocks:
        layers.append(nn.Conv1d(inputs, outputs, size, stride, padding=size // 2))
        layers += [nn.BatchNorm1d(outputs), nn.MaxPool1d(pool, ceil_mode=True), nn.ReLU()]
    layers += [nn.AdaptiveAvgPool1d(8), nn.Flatten(), nn.Dropout(DROPOUT)]
    return nn.Sequential(*layers, nn.Linear(32 * 8, classes))

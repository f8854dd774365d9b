"""Random changes to a batch, drawn anew at each step of a network's training."""

import torch

BULGE, SHIFT = 0.06, 0.06  # the spread of the timing, as shares of the series
GAIN, OFFSET, NOISE = 0.1, 0.1, 0.1  # the spread of the values, for standardised channels


def varied(series: torch.Tensor) -> torch.Tensor:
    """Retime each example of a batch, scale and shift each channel, and add noise."""
    each_channel = series[..., :1]
    gains = 1 + GAIN * torch.randn_like(each_channel)
    offsets = OFFSET * torch.randn_like(each_channel)
    return gains * retimed(series) + offsets + NOISE * torch.randn_like(series)


def retimed(series: torch.Tensor) -> torch.Tensor:
    """Move each example's start and end, and hurry or slow its middle. Time is the last axis."""
    steps, device = series.shape[-1], series.device
    even = torch.linspace(0, 1, steps, device=device)
    start, end, bulge = torch.randn(3, len(series), 1, device=device)
    progress = (
        even + SHIFT * (start + (end - start) * even) + BULGE * bulge * (torch.pi * even).sin()
    )
    positions = progress.clamp(0, 1) * (steps - 1)
    # Linear interpolation as a matrix for each example: old steps × new steps.
    distances = positions[:, None] - torch.arange(steps, device=device)[:, None]
    weights = (1 - distances.abs()).clamp(min=0)
    return (series.reshape(len(series), -1, steps) @ weights).view(series.shape)

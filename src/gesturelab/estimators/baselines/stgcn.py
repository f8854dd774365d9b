"""ST-GCN, a graph network for skeletons (Yan, Xiong and Lin, AAAI 2018)."""

import torch
from torch import nn

from gesturelab.core.steps import step
from gesturelab.estimators.baselines.augmentation import retimed

PARTS = 3  # of a joint's neighbours: itself, the one toward the root, and those away from it
TEMPORAL_SIZE = 5  # steps; the paper's 9 is for clips of 300
TURN, ZOOM = 0.15, 0.1  # the spread of `moved`, in radians and as a share


@step(version=1)
class STGCN(nn.Module):
    """Maps a batch of skeletons, examples × joints × 4 × steps, to logits, examples × classes.

    A joint's four values are x, y, z and the number of its parent, which gives the graph. It has
    three blocks where the paper's has nine, since our clips and sets are far smaller.

    Args:
        channels, classes: given by `gesturelab.Network`. `channels` is the number of joints.
        width: channels of the first block. Each further one has twice as many.
        dropout: the share of values that are dropped before the last layer.
    """

    def __init__(self, channels: int, classes: int, width: int = 16, dropout: float = 0.2) -> None:
        super().__init__()
        self.normalisation = nn.BatchNorm1d(3 * channels)
        widths = [(3, width), (width, 2 * width), (2 * width, 4 * width)]
        self.blocks = nn.ModuleList(_Block(inputs, outputs, channels) for inputs, outputs in widths)
        self.output = nn.Sequential(nn.Dropout(dropout), nn.Linear(4 * width, classes))

    def forward(self, skeletons: torch.Tensor) -> torch.Tensor:
        graph = adjacency(skeletons[0, :, 3, 0].round().long())
        joints = skeletons[:, :, :3]
        joints = self.normalisation(joints.flatten(1, 2)).view(joints.shape)
        features = joints.permute(0, 2, 3, 1)  # examples × channels × steps × joints
        for block in self.blocks:
            features = block(features, graph)
        return self.output(features.mean(dim=(2, 3)))


def adjacency(parents: torch.Tensor) -> torch.Tensor:
    """Return 3 parts × joints × neighbours, by which each joint averages its neighbours."""
    itself = torch.eye(len(parents), device=parents.device)
    inward = itself[parents] * (1 - itself)
    parts = torch.stack([itself, inward, inward.T])
    return parts / parts.sum(dim=(0, 2), keepdim=True)


class _Block(nn.Module):
    """A convolution over the graph, then one over time that halves the steps, and a shortcut."""

    def __init__(self, inputs: int, outputs: int, joints: int) -> None:
        super().__init__()
        self.edge_importance = nn.Parameter(torch.ones(PARTS, joints, joints))
        self.layers = nn.Sequential(
            nn.Conv2d(PARTS * inputs, outputs, 1, bias=False),
            nn.BatchNorm2d(outputs),
            nn.ReLU(),
            nn.Conv2d(outputs, outputs, (TEMPORAL_SIZE, 1), (2, 1), (TEMPORAL_SIZE // 2, 0)),
            nn.BatchNorm2d(outputs),
        )
        self.shortcut = nn.Conv2d(inputs, outputs, 1, stride=(2, 1))

    def forward(self, features: torch.Tensor, graph: torch.Tensor) -> torch.Tensor:
        neighbours = torch.einsum("nctw,pvw->npctv", features, graph * self.edge_importance)
        return torch.relu(self.layers(neighbours.flatten(1, 2)) + self.shortcut(features))


def moved(skeletons: torch.Tensor) -> torch.Tensor:
    """Retime, turn and zoom each example of a batch a little, as the paper's random moving does."""
    count, device = len(skeletons), skeletons.device
    twists = TURN * torch.randn(count, 3, 3, device=device) / 2**0.5
    turns = torch.linalg.matrix_exp(twists - twists.transpose(1, 2))
    zooms = 1 + ZOOM * torch.randn(count, 1, 1, device=device)
    joints = (zooms * turns)[:, None] @ retimed(skeletons[:, :, :3])
    return torch.cat([joints, skeletons[:, :, 3:]], dim=2)

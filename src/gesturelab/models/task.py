"""The LightningModule of a Network. It stands apart, since predicting needs no Lightning."""

from collections.abc import Sequence

import pytorch_lightning as pl
import torch
from torch import nn


class ClassificationTask(pl.LightningModule):
    def __init__(self, module: nn.Module, learning_rate: float, weight_decay: float) -> None:
        super().__init__()
        self.module = module
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.AdamW(
            self.parameters(), self.learning_rate, weight_decay=self.weight_decay
        )

    def training_step(self, batch: Sequence[torch.Tensor]) -> torch.Tensor:
        return self._step(batch, "train")

    def validation_step(self, batch: Sequence[torch.Tensor]) -> None:
        self._step(batch, "validation")

    def _step(self, batch: Sequence[torch.Tensor], part: str) -> torch.Tensor:
        inputs, labels = batch
        logits = self.module(inputs)
        loss = nn.functional.cross_entropy(logits, labels)
        accuracy = (logits.argmax(1) == labels).float().mean()
        scores = {f"{part}_loss": loss, f"{part}_accuracy": accuracy}
        self.log_dict(scores, on_step=False, on_epoch=True, batch_size=len(labels))
        return loss

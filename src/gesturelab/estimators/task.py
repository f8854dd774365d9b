"""The LightningModule of a Network. It stands apart, since predicting needs no Lightning."""

from collections.abc import Sequence
from inspect import isclass
from typing import TYPE_CHECKING, Any

import pytorch_lightning as pl
import torch
from torch import nn

if TYPE_CHECKING:
    from gesturelab.estimators.network import Network

RISING_SHARE, FEWEST_STEPS = 0.15, 10  # of one cycle of the learning rate


class ClassificationTask(pl.LightningModule):
    def __init__(self, module: nn.Module, network: "Network") -> None:
        super().__init__()
        self.module = module
        self.network = network
        loss = network.loss or nn.CrossEntropyLoss
        self.loss = loss() if isclass(getattr(loss, "func", loss)) else loss

    def configure_optimizers(self) -> Any:
        network = self.network
        arguments = {"lr": network.learning_rate}
        if network.weight_decay or network.optimizer is None:  # not every optimiser has one
            arguments["weight_decay"] = network.weight_decay
        arguments |= getattr(network.optimizer, "keywords", {})
        optimizer = (network.optimizer or torch.optim.AdamW)(self.parameters(), **arguments)
        if network.schedule == "constant":
            return optimizer
        steps = max(FEWEST_STEPS, int(self.trainer.estimated_stepping_batches))
        scheduler = torch.optim.lr_scheduler.OneCycleLR(
            optimizer, arguments["lr"], steps, pct_start=RISING_SHARE, cycle_momentum=False
        )
        return [optimizer], [{"scheduler": scheduler, "interval": "step"}]

    def training_step(self, batch: Sequence[torch.Tensor]) -> torch.Tensor:
        inputs, labels = batch
        if self.network.augment:
            inputs = self.network.augment(inputs)
        return self._step((inputs, labels), "train")

    def validation_step(self, batch: Sequence[torch.Tensor]) -> None:
        self._step(batch, "validation")

    def _step(self, batch: Sequence[torch.Tensor], part: str) -> torch.Tensor:
        inputs, labels = batch
        logits = self.module(inputs)
        loss = self.loss(logits, labels)
        accuracy = (logits.argmax(1) == labels).float().mean()
        scores = {f"{part}_loss": loss, f"{part}_accuracy": accuracy}
        self.log_dict(scores, on_step=False, on_epoch=True, batch_size=len(labels))
        return loss

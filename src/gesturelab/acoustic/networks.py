"""The paper's two 9-layer networks (sec. 3.4), trained by Lightning. Nothing else imports torch."""

import logging
import os
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from typing import Any, Self

import numpy as np
import pytorch_lightning as pl
import torch
from lightning_fabric.plugins.environments import LightningEnvironment
from sklearn.base import BaseEstimator, ClassifierMixin
from torch import nn

from gesturelab.acoustic.settings import Network


def layers(raw: bool, classes: int) -> nn.Sequential:
    """Three pairs of convolution and max pooling, then average pooling, dense and softmax.

    The softmax is applied by the loss and by `predict_proba`. Average pooling leaves a coarse
    grid, since the order of a gesture's strokes and the sign of their shift tell it apart.
    """
    blocks: list[nn.Module] = []
    if raw:
        for inputs, outputs, size, stride, pool in (
            (1, 8, 64, 32, 8),
            (8, 16, 9, 1, 4),
            (16, 32, 9, 1, 2),
        ):
            blocks += [
                nn.Conv1d(inputs, outputs, size, stride, size // 2),
                nn.BatchNorm1d(outputs),
                nn.MaxPool1d(pool, ceil_mode=True),
                nn.ReLU(),
            ]
        blocks += [nn.AdaptiveAvgPool1d(8), nn.Flatten(), nn.Dropout(0.3), nn.Linear(256, classes)]
    else:
        for inputs, outputs in ((1, 8), (8, 16), (16, 32)):
            blocks += [
                nn.Conv2d(inputs, outputs, 3, padding=1),
                nn.BatchNorm2d(outputs),
                nn.MaxPool2d(2),
                nn.ReLU(),
            ]
        blocks += [nn.AvgPool2d((2, 1)), nn.Flatten(), nn.Dropout(0.3), nn.Linear(1024, classes)]
    return nn.Sequential(*blocks)


class Module(pl.LightningModule):
    """Records its curves, and remembers its weights from the epoch of least validation loss."""

    def __init__(self, network: nn.Module, learning_rate: float) -> None:
        super().__init__()
        self.network, self.learning_rate = network, learning_rate
        self.history: dict[str, list[float]] = defaultdict(list)
        self.best = deepcopy(network.state_dict())

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters(), self.learning_rate)

    def training_step(self, batch: Sequence[torch.Tensor]) -> torch.Tensor:
        return self._step(batch, "train")

    def validation_step(self, batch: Sequence[torch.Tensor]) -> None:
        self._step(batch, "validation")

    def _step(self, batch: Sequence[torch.Tensor], part: str) -> torch.Tensor:
        logits, y = self.network(batch[0]), batch[1]
        loss = nn.functional.cross_entropy(logits, y)
        scores = {f"{part}_loss": loss, f"{part}_accuracy": (logits.argmax(1) == y).float().mean()}
        self.log_dict(scores, on_step=False, on_epoch=True, batch_size=len(y))
        return loss

    def on_train_epoch_end(self) -> None:
        for name, value in self.trainer.callback_metrics.items():
            self.history[name].append(float(value))
        if self.history["validation_loss"][-1] == min(self.history["validation_loss"]):
            self.best = deepcopy(self.network.state_dict())


class NetworkClassifier(ClassifierMixin, BaseEstimator):
    """A network on spectrogram images (128 × 32), or on waveforms, which are padded with zeros."""

    def __init__(self, raw: bool, settings: Network, random_state: int = 0) -> None:
        self.raw, self.settings, self.random_state = raw, settings, random_state

    def fit(self, X: Sequence[np.ndarray], y: np.ndarray) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.length_ = int(np.quantile([len(x) for x in X], 0.99))
        # Images are centred per frequency, so that the tone's own lobe does not drown the echo.
        self.mean_ = np.float32(0) if self.raw else np.mean([x.mean(axis=0) for x in X], axis=0)
        self.scale_ = np.sqrt(np.mean([((x - self.mean_) ** 2).mean() for x in X])) + 1e-12
        held_out = _validation_part(codes, np.random.default_rng(self.random_state))
        with _repeatable(self.random_state):
            module = Module(layers(self.raw, len(self.classes_)), self.settings.learning_rate)
            pl.Trainer(
                accelerator="gpu" if torch.cuda.is_available() else "cpu",
                devices=1,
                plugins=[LightningEnvironment()],  # not Slurm's own job
                max_epochs=self.settings.epochs,
                callbacks=[
                    pl.callbacks.EarlyStopping("validation_loss", 0, self.settings.patience)
                ],
                deterministic="warn",
                num_sanity_val_steps=0,
                logger=False,
                enable_checkpointing=False,
                enable_progress_bar=False,
                enable_model_summary=False,
            ).fit(
                module,
                self._loader(X, codes, np.flatnonzero(~held_out), shuffle=True),
                self._loader(X, codes, np.flatnonzero(held_out if held_out.any() else ~held_out)),
            )
        self.history = {name: np.array(values) for name, values in module.history.items()}
        self.weights_ = np.concatenate(
            [w.cpu().numpy().ravel() for w in module.best.values()], dtype="f4"
        )
        return self

    def predict_proba(self, X: Sequence[np.ndarray]) -> np.ndarray:
        with _repeatable(self.random_state), torch.no_grad():
            network = layers(self.raw, len(self.classes_)).eval()
            tensors = list(network.state_dict().values())
            stored = torch.tensor(self.weights_).split([tensor.numel() for tensor in tensors])
            for tensor, values in zip(tensors, stored, strict=True):
                tensor.copy_(values.reshape(tensor.shape))
            batches = self._loader(X, np.zeros(len(X), int), np.arange(len(X)))
            return torch.cat([network(x).softmax(1) for x, _ in batches]).numpy()

    def _loader(
        self, X: Sequence[np.ndarray], codes: np.ndarray, rows: np.ndarray, shuffle: bool = False
    ) -> Any:
        def batch(chosen: list[int]) -> tuple[torch.Tensor, torch.Tensor]:
            inputs = np.zeros((len(chosen), 1, self.length_, *X[0].shape[1:]), np.float32)
            for row, i in zip(inputs, chosen, strict=True):
                row[0, : len(X[i])] = (X[i][: self.length_] - self.mean_) / self.scale_
            return torch.from_numpy(inputs), torch.from_numpy(codes[chosen])

        return torch.utils.data.DataLoader(
            rows.tolist(), self.settings.batch, shuffle, collate_fn=batch
        )


def _validation_part(codes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """About a sixth of each class, and never its only recording."""
    held_out = np.zeros(len(codes), bool)
    for code in np.unique(codes):
        held_out[rng.permutation(np.flatnonzero(codes == code))[1::6]] = True
    return held_out


@contextmanager
def _repeatable(seed: int) -> Iterator[None]:
    """Seeded, quiet, and on one thread: the order of a sum, and so the weights, depend on that."""
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    for name in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(name).setLevel(logging.ERROR)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.random.fork_rng(), warnings.catch_warnings(action="ignore"):
            torch.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(threads)

"""How a Network is trained and run."""

import logging
import os
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import nn

from gesturelab.core.errors import InputError

if TYPE_CHECKING:
    from gesturelab.estimators.network import Network

Arrays = dict[str, np.ndarray]
MONITORED = "validation_loss"
_TORCH_STATE = threading.RLock()  # its random generator and thread count belong to the process


def train(
    network: "Network",
    X: np.ndarray,
    codes: np.ndarray,
    train_rows: np.ndarray,
    validation_rows: np.ndarray,
) -> tuple[Arrays, Arrays]:
    """Return the weights of the best epoch, and each logged value per epoch."""
    import pytorch_lightning as pl
    from pytorch_lightning.plugins.environments import LightningEnvironment

    from gesturelab.estimators.task import ClassificationTask

    for name in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(name).setLevel(logging.ERROR)
    with (
        _repeatable(network.random_state),
        TemporaryDirectory() as folder,
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", module="pytorch_lightning|lightning_fabric")
        task = ClassificationTask(_new_module(network), network)
        best = pl.callbacks.ModelCheckpoint(folder, monitor=MONITORED, save_weights_only=True)
        logger = pl.loggers.CSVLogger(folder, flush_logs_every_n_steps=10**9)
        trainer = pl.Trainer(
            accelerator="gpu" if torch.cuda.is_available() else "cpu",
            devices=1,
            plugins=[LightningEnvironment()],  # not Slurm's own job
            max_epochs=network.epochs,
            callbacks=[best, pl.callbacks.EarlyStopping(MONITORED, patience=network.patience)],
            logger=logger,
            deterministic="warn",
            num_sanity_val_steps=0,
            enable_progress_bar=False,
            enable_model_summary=False,
        )
        trainer.fit(
            task,
            _batches(network, X, codes, train_rows, shuffle=True),
            _batches(network, X, codes, validation_rows),
        )
        if best.best_model_score is None or not torch.isfinite(best.best_model_score):
            raise InputError("the network's loss is not finite: lower its learning_rate")
        task.load_state_dict(torch.load(best.best_model_path, weights_only=True)["state_dict"])
        weights = {name: value.cpu().numpy() for name, value in task.module.state_dict().items()}
        return weights, _curves(Path(logger.log_dir, "metrics.csv"))


def _curves(log: Path) -> Arrays:
    import pandas as pd

    epochs = pd.read_csv(log).drop(columns="step").groupby("epoch").last()
    return {name: values.to_numpy()[np.isfinite(values)] for name, values in epochs.items()}


def probabilities(network: "Network", X: np.ndarray) -> np.ndarray:
    with _repeatable(network.random_state), torch.no_grad():
        module = _new_module(network)
        module.load_state_dict(
            {name: torch.tensor(value) for name, value in network.weights_.items()}
        )
        module.eval()
        batches = _batches(network, X, np.zeros(len(X), int), np.arange(len(X)))
        return torch.cat([module(inputs).softmax(1) for inputs, _ in batches]).numpy()


def _new_module(network: "Network") -> nn.Module:
    build = deepcopy(network.module)  # layers among its arguments must not carry weights over
    return build(channels=int(network.channels_), classes=len(network.classes_))


def _batches(
    network: "Network", X: np.ndarray, codes: np.ndarray, rows: np.ndarray, shuffle: bool = False
) -> Any:
    def collate(chosen: Sequence[int]) -> tuple[torch.Tensor, torch.Tensor]:
        inputs = ((X[chosen] - network.mean_) / network.scale_).astype(np.float32)
        return torch.from_numpy(inputs), torch.from_numpy(codes[chosen].astype(np.int64))

    # Batch normalisation cannot train on a last batch of one.
    drop_last = shuffle and len(rows) > 1 and len(rows) % network.batch_size == 1
    return torch.utils.data.DataLoader(
        rows.tolist(), network.batch_size, shuffle, collate_fn=collate, drop_last=drop_last
    )


@contextmanager
def _repeatable(seed: int | None) -> Iterator[None]:
    """Seed the block and run it on one thread, since the weights depend on the order of sums."""
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    with _TORCH_STATE, torch.random.fork_rng():
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        if seed is not None:
            torch.manual_seed(seed)
        try:
            yield
        finally:
            torch.set_num_threads(threads)

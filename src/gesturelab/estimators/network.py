"""Any PyTorch module as a scikit-learn classifier. torch is imported when it is first needed."""

from collections.abc import Callable
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from gesturelab.core.errors import InputError
from gesturelab.core.steps import step

VALIDATION_SHARE = 1 / 6


@step(version=1)
class Network(ClassifierMixin, BaseEstimator):
    """Trains a module with Lightning, on a GPU if there is one.

    Training stops early on a part that is held out of the training set, and the weights of the
    best epoch are kept.

    Args:
        module: builds the module, as `module(channels=…, classes=…)`. `channels` is the size of
            the first axis of one example. The module maps a float32 batch, examples × channels
            × …, to logits, examples × classes.
        learning_rate: of the optimiser.
        epochs: the most that are trained.
        patience: epochs without a lower validation loss, after which training stops.
        batch_size: examples in each step.
        weight_decay: of the optimiser.
        standardize: whether each channel is scaled to mean 0 and variance 1 in the training set.
        hold_out: "people" validates on a sixth of the groups given to `fit`, and "recordings"
            on a sixth of each class.
        random_state: seeds the weights, the batches and the validation part.
        loss: a class such as `torch.nn.MultiMarginLoss`, or `loss(logits, labels)`. The default is
            the cross-entropy.
        optimizer: builds it, as `optimizer(parameters, lr=…)`. The default is AdamW.
        augment: changes each training batch at random, as `augment(batch)`.
        schedule: of the learning rate: "constant", or "one_cycle" for a rise and then a fall.
        fewest_examples: in an epoch. A smaller training set is repeated, so that it gets enough
            steps.

    Example:
        >>> network = Network(partial(Net, width=32), learning_rate=0.01, epochs=30)
        >>> network.fit(series, labels, groups=people).predict(new_series)
    """

    only_for_training = ("loss", "optimizer", "augment")

    def __init__(
        self,
        module: Callable[..., Any],
        learning_rate: float = 0.002,
        epochs: int = 60,
        patience: int = 12,
        batch_size: int = 16,
        weight_decay: float = 0.0,
        standardize: bool = True,
        hold_out: Literal["people", "recordings"] = "people",
        random_state: int | None = None,
        loss: Callable[..., Any] | None = None,
        optimizer: Callable[..., Any] | None = None,
        augment: Callable[..., Any] | None = None,
        schedule: Literal["constant", "one_cycle"] = "constant",
        fewest_examples: int = 1,
    ) -> None:
        self.module = module
        self.learning_rate = learning_rate
        self.epochs = epochs
        self.patience = patience
        self.batch_size = batch_size
        self.weight_decay = weight_decay
        self.standardize = standardize
        self.hold_out = hold_out
        self.random_state = random_state
        self.loss = loss
        self.optimizer = optimizer
        self.augment = augment
        self.schedule = schedule
        self.fewest_examples = fewest_examples

    def fit(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        """X is examples × channels × …, and `groups` has each example's person."""
        from gesturelab.estimators import lightning

        if self.schedule not in ("constant", "one_cycle"):
            raise InputError(f"schedule={self.schedule}: must be constant or one_cycle")
        X = _as_array(X)
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.channels_ = X.shape[1]
        self.mean_, self.scale_ = np.zeros(1, np.float32), np.ones(1, np.float32)
        if self.standardize:
            others = (0, *range(2, X.ndim))
            spread = X.std(axis=others, keepdims=True)
            self.mean_ = X.mean(axis=others, keepdims=True)
            self.scale_ = np.where(spread > 0, spread, 1)

        held_out = self._validation_part(codes, groups)
        # With one example of each class, there is nothing to hold out.
        self.validation_rows = np.flatnonzero(held_out if held_out.any() else ~held_out)
        train_rows = np.flatnonzero(~held_out)
        train_rows = np.resize(train_rows, max(len(train_rows), self.fewest_examples))
        self.weights_, self.epoch_curves = lightning.train(
            self, X, codes, train_rows, self.validation_rows
        )
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        """Return the probabilities, as examples × classes."""
        from gesturelab.estimators import lightning

        return lightning.probabilities(self, _as_array(X))

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def _validation_part(self, codes: np.ndarray, groups: np.ndarray | None) -> np.ndarray:
        """Choose the examples to hold out. Every class keeps some to train on."""
        if self.hold_out not in ("people", "recordings"):
            raise InputError(f"hold_out={self.hold_out}: must be people or recordings")
        rng = np.random.default_rng(self.random_state)
        held_out = np.zeros(len(codes), bool)
        if groups is not None and self.hold_out == "people":
            for group in rng.permutation(np.unique(groups)):
                more = held_out | (groups == group)
                if len(set(codes[~more])) == len(self.classes_):
                    held_out = more
                if held_out.mean() >= VALIDATION_SHARE:
                    break
        if not held_out.any():
            for code in np.unique(codes):
                rows = rng.permutation(np.flatnonzero(codes == code))
                held_out[rows[1 :: round(1 / VALIDATION_SHARE)]] = True
        return held_out


def _as_array(X: Any) -> np.ndarray:
    if len({np.shape(example) for example in X}) > 1:
        raise InputError("a network needs features of one shape, such as `features: series`")
    return np.asarray(X, np.float32)

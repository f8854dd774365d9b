"""Models of format 1, converted to today's steps when they are loaded.

Such a model names a method, and holds its fitted arrays. What each method meant is fixed here.
"""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from gesturelab.core.description import FileDescription
from gesturelab.estimators.kernels import RandomKernels
from gesturelab.features.extractor import Extractor
from gesturelab.model.legacy.ensemble import Bank, KernelEnsemble
from gesturelab.model.legacy.spotting import converted_spotting
from gesturelab.model.recognizer import Recognizer
from gesturelab.model.spotting.scorers import Spotting
from gesturelab.sensors import get_sensor

Arrays = Mapping[str, np.ndarray]
Settings = Mapping[str, Any]
_BANKS = {
    "wifi": ("amplitude", "doppler", "path"),
    "acoustic": ("strokes", "echo"),
    "skeleton": ("motion", "posture", "speed"),
}
_LANDMARKS = [0, 2, 3, 5, 7, 9, 11, 13, 14, 17, 18]


def converted(saved: Mapping[str, Any], arrays: Arrays) -> Recognizer:
    name, method, settings = saved["sensor"], saved["method"], saved["settings"]
    convert = {"wifi": _wifi, "acoustic": _acoustic, "skeleton": _skeleton}[name]
    features, classifier = convert(method, settings, saved["seed"], _under("0.", arrays))
    preparation = {"tone_hz": settings["tone_hz"]} if name == "acoustic" else {}
    return Recognizer(
        Extractor(get_sensor(name), preparation, features),
        classifier,
        arrays["0.classes_"].tolist(),
        saved["layouts"] | (_kinect(saved["layouts"]) if name == "skeleton" else {}),
        FileDescription.checked({"rate_hz": saved["rate_hz"], "readers": "0.2"}),
        saved["unknown_below"],
        saved["seconds"],
        saved["trained_on"],
        spotting=None if saved["still_below"] is None else _spotting(saved),
    )


def _spotting(saved: Mapping[str, Any]) -> Spotting:
    """Format 1 knows only the lengths of whole clips."""
    longest = 1.5 * max(lengths[-1] for lengths in saved["seconds"].values())
    return converted_spotting(saved, None, saved["still_below"], longest)


def _kinect(layouts: Mapping[str, list]) -> dict[str, list]:
    return {
        "layout": ["kinect_v1" if layouts["joints"] == [20] else "kinect_v2"],
        "dimensions": [3],
    }


def _under(prefix: str, arrays: Arrays) -> Arrays:
    return {
        key.removeprefix(prefix): value for key, value in arrays.items() if key.startswith(prefix)
    }


def _fitted(estimator: Any, arrays: Arrays) -> Any:
    """Give the estimator those arrays that are its own, and not those of its parts."""
    for name, array in arrays.items():
        if "." not in name and name.endswith("_") and not name.startswith("_"):
            setattr(estimator, name, array[()] if array.ndim == 0 else array)
    return estimator


def _ensemble(sensor: str, arrays: Arrays) -> KernelEnsemble:
    banks = []
    for number, name in enumerate(_BANKS[sensor]):
        own = _under(f"banks.{number}.", arrays)
        count, width = own["kernels.channels_"].shape
        kernels = _fitted(RandomKernels(count, width, 0, False), _under("kernels.", own))
        banks.append(_fitted(Bank(name, kernels), own))
    return _fitted(KernelEnsemble(banks), arrays)


def _pipeline(steps: list[Any]) -> Any:
    from sklearn.pipeline import make_pipeline

    return make_pipeline(*steps)


def _scaler(arrays: Arrays) -> Any:
    from sklearn.preprocessing import StandardScaler

    return _fitted(StandardScaler(), _under("pipeline.scale.", arrays))


def _refitted(method: str, seed: int, arrays: Arrays) -> Any:
    """Format 1 holds a tree's or an SVM's training table, from which it is fitted again."""
    from sklearn.ensemble import BaggingClassifier, RandomForestClassifier
    from sklearn.svm import SVC
    from sklearn.tree import DecisionTreeClassifier

    estimator = {
        "bagged_trees": BaggingClassifier(n_estimators=30, random_state=seed),
        "linear_svm": SVC(kernel="linear", C=1),
        "medium_tree": DecisionTreeClassifier(max_leaf_nodes=21, random_state=seed),
        "tree": DecisionTreeClassifier(max_depth=4, random_state=seed),
        "svm": SVC(C=100, gamma="auto"),
        "forest": RandomForestClassifier(200, random_state=seed),
    }[method]
    return estimator.fit(
        arrays["pipeline.classifier.table_"], arrays["pipeline.classifier.labels_"]
    )


def _wifi(method: str, settings: Settings, seed: int, arrays: Arrays) -> tuple[Any, Any]:
    from gesturelab.estimators.subspace import SubspaceKNN
    from gesturelab.sensors.wifi import legacy
    from gesturelab.sensors.wifi.paper import pipeline
    from gesturelab.sensors.wifi.paper.interval_features import IntervalFeatures
    from gesturelab.sensors.wifi.paper.subcarrier import SubcarrierSelector

    if method == "default":
        return legacy.extract, _ensemble("wifi", arrays)
    selector = _fitted(
        SubcarrierSelector(**settings["subcarrier"]), _under("pipeline.subcarrier.", arrays)
    )
    columns = IntervalFeatures(**settings["features"])
    columns.scaler_ = _scaler(arrays) if columns.scale == "fold" else None
    if method == "paper":
        last = _fitted(SubspaceKNN(**settings["subspace"]), _under("pipeline.classifier.", arrays))
    else:
        last = _refitted(method, seed, arrays)
    arguments = {key: settings[key] for key in ("hampel", "gaussian", "interval")}
    return partial(pipeline.extract, **arguments), _pipeline([selector, columns, last])


def _acoustic(method: str, settings: Settings, seed: int, arrays: Arrays) -> tuple[Any, Any]:
    from gesturelab.sensors.acoustic import legacy
    from gesturelab.sensors.acoustic.paper import pipeline

    if method == "default":
        return legacy.extract, _ensemble("acoustic", arrays)
    if method not in ("paper", "raw_cnn"):
        steps = [_scaler(arrays), _refitted(method, seed, arrays)]
        return partial(pipeline.flat_image, stft=settings["stft"]), _pipeline(steps)

    from gesturelab.sensors.acoustic.paper.networks import spectrogram_cnn, waveform_cnn

    own = _under("pipeline.classifier.", arrays)
    inputs = _fitted(
        pipeline.NetworkInput(), {key: own[key] for key in ("length_", "mean_", "scale_")}
    )
    if method == "raw_cnn":
        return pipeline.waveform, _pipeline([inputs, _network(waveform_cnn, own)])
    steps = [inputs, _network(spectrogram_cnn, own)]
    return partial(pipeline.image, stft=settings["stft"]), _pipeline(steps)


def _network(module: Any, arrays: Arrays) -> Any:
    """Format 1 holds all of a network's tensors end to end."""
    from gesturelab.estimators.network import Network

    network = Network(module, standardize=False)
    network.classes_, network.channels_ = arrays["classes_"], 1
    network.mean_, network.scale_ = np.zeros(1, np.float32), np.ones(1, np.float32)
    tensors = module(1, len(network.classes_)).state_dict()
    ends = np.cumsum([tensor.numel() for tensor in tensors.values()])
    pieces = zip(tensors.items(), np.split(arrays["weights_"], ends[:-1]), strict=True)
    network.weights_ = {name: piece.reshape(tensor.shape) for (name, tensor), piece in pieces}
    return network


def _skeleton(method: str, settings: Settings, _seed: int, arrays: Arrays) -> tuple[Any, Any]:
    from gesturelab.sensors.skeleton import legacy
    from gesturelab.sensors.skeleton.paper import pipeline

    if method == "default":
        return partial(legacy.extract, landmarks=_LANDMARKS), _ensemble("skeleton", arrays)
    kind = pipeline.PlainDTW if method == "tslearn" else pipeline.WeightedDTW
    classifier = _fitted(kind(**settings["dtw"], swap_below=settings["swap_below"]), arrays)
    return partial(pipeline.extract, front=settings["front"]), classifier

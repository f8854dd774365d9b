"""The files that make a saved model an MLflow pyfunc, which MLflow can install and serve."""

import json
import platform
import re
import sys
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import yaml
from mlflow.models import Model, ModelSignature
from mlflow.types import ColSpec, Schema
from mlflow.types.schema import AnyType

from gesturelab.core.files import read_json
from gesturelab.core.project import SHIPPED

LOADER = "gesturelab.workflow.flavour"  # stored models name this module, so it never moves
SIGNATURE = ModelSignature(
    Schema(
        [
            ColSpec("binary", "recording", required=False),
            ColSpec("string", "suffix", required=False),
            ColSpec(AnyType(), "array", required=False),
            ColSpec(AnyType(), "views", required=False),
            ColSpec(AnyType(), "rate_hz", required=False),  # JSON's 100 is no double to MLflow
        ]
    ),
    Schema(
        [
            ColSpec("string", "label"),
            ColSpec("double", "confidence"),
            ColSpec("boolean", "unknown"),
            ColSpec("double", "familiarity"),
        ]
    ),
)
_NETWORK = "gesturelab.estimators.network."


def write_mlflow_files(folder: Path, run_id: str, model_id: str) -> None:
    """Written directly, since `log_model` takes seconds and adds a pickle."""
    model = Model(artifact_path="model", run_id=run_id, model_id=model_id, signature=SIGNATURE)
    python = platform.python_version()
    environments = {"virtualenv": "python_env.yaml", "conda": "conda.yaml"}
    model.add_flavor(
        "python_function", loader_module=LOADER, env=environments, python_version=python
    )
    model.save(str(folder / "MLmodel"))

    packages = _packages(read_json(folder / "model.json"))
    # A local version, such as PyTorch's +cpu, is on no usual index.
    versions = {one: metadata.version(one).partition("+")[0] for one in packages}
    requirements = [*(f"{one}=={version}" for one, version in versions.items()), *_own_source()]
    files = {
        "requirements.txt": "\n".join([*requirements, ""]),
        "python_env.yaml": yaml.safe_dump(
            {
                "python": python,
                "build_dependencies": ["pip"],
                "dependencies": ["-r requirements.txt"],
            }
        ),
        "conda.yaml": yaml.safe_dump(
            {
                "channels": ["conda-forge"],
                "dependencies": [f"python={python}", "pip", {"pip": requirements}],
            }
        ),
    }
    for name, text in files.items():
        (folder / name).write_text(text, "utf-8")


def _own_source() -> list[str]:
    """Where gesturelab was installed from. By its name alone, pip could find a stranger's."""
    try:
        origin = json.loads(metadata.distribution("gesturelab").read_text("direct_url.json") or "")
    except (metadata.PackageNotFoundError, ValueError):
        return []
    if vcs := origin.get("vcs_info"):
        return [f"gesturelab @ {vcs['vcs']}+{origin['url']}@{vcs['commit_id']}"]
    return [f"gesturelab @ {origin['url']}"]


def _packages(saved: dict[str, Any]) -> list[str]:
    """Those of a light install, and those that hold the classes that a model names."""
    light = (SHIPPED / "requirements-predict.txt").read_text("utf-8")
    packages = {"mlflow", *re.findall(r"^[\w-]+", light, re.MULTILINE)}
    names = saved["names"]
    if "tracker_digest" in saved["files"] and find_spec("mediapipe"):
        packages |= {"av", "mediapipe"}
    if any(name.startswith(_NETWORK) for name in names):
        packages |= {"torch", "pytorch-lightning"}
    modules = {name.partition(".")[0] for name in names} - {
        "gesturelab",
        "sklearn",
        *sys.stdlib_module_names,
    }
    owners = metadata.packages_distributions() if modules else {}
    return sorted(packages.union(*(owners.get(module, []) for module in modules)))

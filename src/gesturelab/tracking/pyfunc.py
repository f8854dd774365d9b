"""The files that make a saved model an MLflow pyfunc."""

from pathlib import Path

from mlflow.models import Model

LOADER = "gesturelab.workflow.flavour"  # stored models name this module, so it never moves


def write_mlflow_files(folder: Path, run_id: str, model_id: str) -> None:
    """Written directly, since `log_model` takes seconds and adds a pickle."""
    model = Model(artifact_path="model", run_id=run_id, model_id=model_id)
    model.add_flavor("python_function", loader_module=LOADER)
    model.save(str(folder / "MLmodel"))

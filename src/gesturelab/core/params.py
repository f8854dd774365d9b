"""params.yaml."""

from pathlib import Path
from typing import Any

import yaml
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from gesturelab.core.errors import InputError
from gesturelab.core.project import SHIPPED


def read_params(root: Path) -> dict[str, Any]:
    """The project's params.yaml over gesturelab's, which supplies any key that it lacks."""
    params = OmegaConf.load(SHIPPED / "params.yaml")
    path = root / "params.yaml"
    if (root / "conf").is_dir() and path.is_file():
        try:
            own = OmegaConf.load(path)
            if OmegaConf.select(own, "experiments.datasets") is not None:
                params.experiments.datasets = {}  # the project's list replaces ours
            params = OmegaConf.merge(params, own)
        except (yaml.YAMLError, OmegaConfBaseException, TypeError, UnicodeError) as error:
            raise InputError(f"{path}: {' '.join(str(error).split())}") from None
    return OmegaConf.to_container(params)  # type: ignore[return-value]

"""The versions of gesturelab and of the libraries that compute its numbers."""

from functools import cache
from importlib import metadata

from gesturelab import __version__

LIBRARIES = ("numpy", "scipy", "numba", "scikit-learn")


@cache
def library_versions() -> dict[str, str]:
    return {"gesturelab": __version__} | {name: metadata.version(name) for name in LIBRARIES}

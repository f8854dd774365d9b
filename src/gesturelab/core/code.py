"""Digests of the code that computes a result, so that a cache never serves a stale one."""

from functools import cache

from gesturelab.core.files import digest_of, folder_digest
from gesturelab.core.project import PACKAGE, library_versions
from gesturelab.core.user_code import current_project

FEATURE_CODE = ("core", "io", "estimators", "sensors", "data", "features")
RESULT_CODE = (*FEATURE_CODE, "model", "evaluation")


@cache
def own_code(*folders: str) -> str:
    """Digest these source folders of gesturelab, and the versions of its libraries."""
    sources = [folder_digest(PACKAGE / folder, "*.py") for folder in folders]
    return digest_of([sources, library_versions()])


def project_code() -> str:
    """Digest the project's src/, unless that holds gesturelab alone."""
    root, snapshot = current_project()
    return folder_digest(root / "src") if root and snapshot else ""

"""The first stage of dvc.yaml. It runs at every `dvc repro`, and so imports next to nothing."""

from importlib import metadata
from pathlib import Path

from gesturelab.core.files import digest_of, file_digest, write_json
from gesturelab.core.project import PACKAGE, SHIPPED
from gesturelab.core.versions import library_versions


def code() -> None:
    """Write a digest of gesturelab, of the project's src/, and of the installed libraries.

    A change reruns the `settings` stages, which then tell exactly what depends on it.
    """
    files = {*PACKAGE.rglob("*.py"), *(SHIPPED / "conf").rglob("*.yaml"), SHIPPED / "params.yaml"}
    own = {file.resolve() for file in Path("src").rglob("*.py")} - files
    versions = dict(library_versions())
    if Path.cwd() != SHIPPED:  # a user's model may come from any library
        versions |= {one.name: one.version for one in metadata.distributions()}
    write_json(
        Path("build", "code.json"), digest_of([sorted(map(file_digest, files | own)), versions])
    )

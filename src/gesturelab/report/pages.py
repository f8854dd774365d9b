"""HTML from the templates, with every value escaped."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from gesturelab.report.verdicts import confused_pairs, named, verdict, with_own_interval


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("gesturelab.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["percent"] = "{:.1%}".format
    environment.filters |= {"verdict": verdict, "confused_pairs": confused_pairs}
    environment.filters |= {"with_own_interval": with_own_interval, "named": named}
    return environment


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)

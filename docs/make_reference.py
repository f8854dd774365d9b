"""Writes docs/reference.md from the commands' help, the config files and the docstrings."""

import inspect
import os
import re
from pathlib import Path

import gesturelab
from gesturelab.cli import parsers
from gesturelab.core.description import FileDescription

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs" / "reference.md"
HEAD = """# Reference

[Commands](#commands), [keys](#keys) and [Python names](#python-names). `make reference` writes this page from the code."""  # noqa: E501
COMMANDS = """## Commands

Bad input gives exit status 1 or 2, and a message that names the file or key. No command replaces a
file that gesturelab did not write."""
KEYS = """## Keys

Give any of these to `gesturelab run` by its dotted name, as in `wifi.hampel.h=3`. The values shown
are the defaults. [Methods](methods.md) says which sensor each model suits."""
METHODS = {"Recognizer": ("predict", "predict_proba", "save"), "GestureClassifier": ("fit", "save")}
GROUPS = ("dataset", "model", "split", "study")


def block(text, language="text"):
    return f"```{language}\n{text.strip()}\n```"


def commands():
    os.environ["COLUMNS"] = "120"
    _, *named = parsers().items()
    first_with = {}
    for name, parser in named:
        usage, description, *groups = parser.format_help().strip().split("\n\n")
        lines = []
        for group in groups:
            title = group.partition("\n")[0]
            is_shared = title not in ("options:", "positional arguments:")
            if is_shared and first_with.setdefault(group, name) != name:
                group = f"{title} as for {first_with[group]}"
            lines.append(re.sub(r"\n  -h, --help .*", "", group))
        usage = re.sub(r" \[-[^\n]*?\](?= |$)(?!\])", "", " ".join(usage.split()))
        yield f"### gesturelab {name}\n\n{description[0].upper()}{description[1:]}."
        yield block("\n".join([usage, *(one for one in lines if one != "options:")]))


def keys():
    options = (
        (group, sorted(file.stem for file in (ROOT / "conf" / group).glob("*.yaml")))
        for group in GROUPS
    )
    rows = (f"| `{group}=` | `{'`, `'.join(names)}` |" for group, names in options)
    yield "\n".join(["| Group | Options |", "|---|---|", *rows])
    config = (ROOT / "conf" / "config.yaml").read_text("utf-8")
    yield "### Of one run"
    yield block(config[config.index("\ndataset:") : config.index("\nhydra:")], "yaml")
    yield "### In params.yaml"
    yield block((ROOT / "params.yaml").read_text("utf-8").partition("\n")[2], "yaml")


def signature(name, value):
    """Without the annotations."""
    parameters = inspect.signature(value).parameters.values()
    plain = [one.replace(annotation=one.empty) for one in parameters]
    text = re.sub(r"=<.*?>(?=[,)])(?!\.)", "=…", str(inspect.Signature(plain)))
    return name + text.replace(repr(FileDescription()), "…")


def names():
    for name in gesturelab.__all__:
        value = getattr(gesturelab, name)
        call = name if value is gesturelab.InputError else signature(name, value)
        yield f"### gesturelab.{name}"
        yield block(f"{call}\n\n{inspect.getdoc(value)}")
        for method in METHODS.get(name, ()):
            function = getattr(value, method)
            yield block(f"{signature(f'{name}.{method}', function)}\n\n{inspect.getdoc(function)}")


def reference():
    parts = [HEAD, COMMANDS, *commands(), KEYS, *keys(), "## Python names", *names()]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")

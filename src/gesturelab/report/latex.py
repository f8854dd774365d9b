"""LaTeX for a two-column paper. It needs the packages booktabs and graphicx."""

from textwrap import wrap

import pandas as pd

from gesturelab.report.tables import Table

COLUMN_CHARACTERS = 55  # that fit one column of a paper, in a small font
WRAPPED_CHARACTERS = 28  # a longer cell is broken into lines
HEADING_CHARACTERS = 8  # the least in a line of a heading
WRAPPED_COLUMN = "p{3cm}"
_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",  # at the start of a row, these two would be read as options
        "*": "{*}",
        ",": r",\allowbreak{}",  # a list of settings has no spaces to break at
        "=": r"=\allowbreak{}",
        "\n": " ",
        "±": r"$\pm$",
        "†": r"\dag{}",
        "×": r"$\times$",
    }
)


def escaped(text: str) -> str:
    """Text that LaTeX prints as it is. pandas' own escape leaves out <, >, |, [ and *."""
    return text.translate(_ESCAPES).replace(r"\allowbreak{} ", " ").replace("--", "-{}-")


def latex_table(table: Table, title: str, label: str) -> str:
    """A float of one column if it fits there, and else of two. It shrinks if it is still wider."""
    titles, *body = table.cells
    widths = [max(HEADING_CHARACTERS, *map(len, column)) for column in zip(*body, strict=True)]
    columns = "".join(WRAPPED_COLUMN if width > WRAPPED_CHARACTERS else "l" for width in widths)
    frame = pd.DataFrame(body).set_axis(list(map(_heading, titles, widths)), axis="columns")
    style = frame.style.hide(axis="index").format(escaped)
    lines = [
        _caption(f"{title}. {table.caption}", f"tab:{label}"),
        r"\footnotesize",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        style.to_latex(column_format=f"@{{}}{columns}@{{}}", hrules=True).rstrip() + "}",
    ]
    return _float("table" if sum(widths) <= COLUMN_CHARACTERS else "table*", lines)


def latex_figure(file: str, caption: str, label: str, is_wide: bool) -> str:
    lines = [
        rf"\includegraphics[width=\linewidth,height=0.8\textheight,keepaspectratio]{{{file}}}",
        _caption(caption, f"fig:{label}"),
    ]
    return _float("figure*" if is_wide else "figure", lines)


def _heading(title: str, width: int) -> str:
    """In several lines, so that it does not widen its column."""
    lines = wrap(title, min(width, WRAPPED_CHARACTERS), break_long_words=False)
    return r"\shortstack[l]{" + r"\\".join(map(escaped, lines)) + "}"


def _caption(text: str, label: str) -> str:
    return rf"\caption{{{escaped(text)}}}\label{{{label}}}"


def _float(environment: str, lines: list[str]) -> str:
    begin, end = rf"\begin{{{environment}}}[tp]", rf"\end{{{environment}}}"
    return "\n".join(
        ["% Needs the packages booktabs and graphicx.", begin, r"\centering", *lines, end, ""]
    )

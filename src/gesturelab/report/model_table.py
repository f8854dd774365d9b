"""The table of a paper: models × splits, over seeds, with the controls as further rows."""

from itertools import combinations
from typing import Any

import pandas as pd

from gesturelab.core.errors import InputError
from gesturelab.evaluation.comparison import SIGNIFICANT, compare, holm
from gesturelab.report.panels import CONTROLS
from gesturelab.report.tables import CONTROLS_SENTENCE, Table
from gesturelab.tracking.findings import pooled_predictions
from gesturelab.tracking.points import DECIMALS, SPLIT_KEYS, with_points, without

MARK = "†"
Cell = tuple[str, str]  # its row's and its column's title


def model_table(rows: pd.DataFrame) -> Table:
    """`rows` hold the runs with their predictions."""
    rows = _with_titles(rows)
    cells = dict(iter(rows.groupby(["row", "column"], sort=False)))
    p_values = _against_the_best(cells)
    records = [_record(runs, p_values.get(cell)) for cell, runs in cells.items()]
    texts = dict(zip(cells, map(_text, records), strict=True))

    columns = list(rows["column"].unique())
    lines = [["Model", *columns]]
    for row in rows["row"].unique():
        lines.append([row, *(texts.get((row, column), "") for column in columns)])
    for key, title in CONTROLS.items():
        means = rows.groupby("column")[f"metrics.{key}"].mean()
        lines.append([f"Control: {title.lower()}", *(f"{100 * means[one]:.1f}" for one in columns)])
    return Table("models", _caption(records), lines, records)


def _with_titles(rows: pd.DataFrame) -> pd.DataFrame:
    rows = with_points(rows)
    settings = rows["setting"].map(lambda one: without(one, {*SPLIT_KEYS, "model", "dataset"}))
    settings = settings.str.replace("model.estimator.", "")
    return rows.assign(
        row=(rows["params.model"] + " " + settings).str.strip(),
        column=rows["data"] + ", " + rows["params.split"],
    )


def _against_the_best(cells: dict[Any, pd.DataFrame]) -> dict[Cell, float]:
    """The best of a column is chosen by the data, so Holm's method covers every pair in it."""
    tests = {}
    for first, second in combinations(cells, 2):
        if first[1] == second[1]:
            tests[first, second] = _p_value(cells[first], cells[second])
    means = {cell: runs["metrics.accuracy"].mean() for cell, runs in cells.items()}
    found = {}
    for pair, p_value in zip(tests, holm(list(tests.values())).tolist(), strict=True):
        best = max((cell for cell in cells if cell[1] == pair[0][1]), key=means.__getitem__)
        if best in pair:
            found[pair[pair[0] == best]] = p_value
    return found


def _p_value(first: pd.DataFrame, second: pd.DataFrame) -> float:
    try:
        return compare(*(pooled_predictions(runs, True) for runs in (first, second))).p_value
    except InputError:  # they share no recordings
        return 1.0


def _record(runs: pd.DataFrame, p_value: float | None) -> dict[str, Any]:
    accuracies, first = runs["metrics.accuracy"], runs.iloc[0]
    return {
        "model": first["row"],
        "data": first["data"],
        "split": first["params.split"],
        "seeds": len(runs),
        "accuracy": round(accuracies.mean(), DECIMALS),
        "standard_deviation": round(accuracies.std(), DECIMALS) if len(runs) > 1 else None,
        "p_against_best_holm": p_value and float(f"{p_value:.3g}"),
        **{key: round(runs[f"metrics.{key}"].mean(), DECIMALS) for key in CONTROLS},
    }


def _text(record: dict[str, Any]) -> str:
    text = f"{100 * record['accuracy']:.1f}"
    if record["standard_deviation"] is not None:
        text += f" ± {100 * record['standard_deviation']:.1f}"
    p_value = record["p_against_best_holm"]
    return text + (f" {MARK}" if p_value is not None and p_value < SIGNIFICANT else "")


def _caption(records: list[dict[str, Any]]) -> str:
    seeds = sorted({record["seeds"] for record in records})
    span = " to ".join(map(str, dict.fromkeys([seeds[0], seeds[-1]])))
    spread = f"mean ± standard deviation over {span} seeds" if seeds[-1] > 1 else "one run each"
    return (
        f"Accuracy in per cent, {spread}. {MARK} marks a score below the best of its column, by a "
        f"paired test at p < {SIGNIFICANT} after Holm's correction. {CONTROLS_SENTENCE}"
    )

"""What a study's runs show: a verdict on each claim, and the best setting, honestly scored."""

from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from gesturelab.evaluation.comparison import compare, holm, read_predictions
from gesturelab.evaluation.metrics import BASELINES
from gesturelab.evaluation.study import Claim, Study, point_settings
from gesturelab.tracking.points import (
    CONDITION,
    DECIMALS,
    SPLIT_KEYS,
    grouped,
    value_of,
    with_points,
    without,
)
from gesturelab.tracking.published import row_of
from gesturelab.tracking.store import Store, project_store

Findings = dict[str, list[dict[str, Any]]]


def findings(study: Study, rows: pd.DataFrame, store: Store) -> Findings:
    """Each data set and split is judged apart, unless a claim compares splits."""
    found: Findings = {"claims": [], "winners": []}
    if not (study.claims or study.winner or study.against):
        return found
    rows = with_predictions(rows, store)
    if study.against:
        groups = (runs for _, _, runs in grouped(rows, by_split=True))
        found["models"] = [record for runs in groups for record in _models(runs, study.against)]
    for claim in study.claims:
        keys = point_settings(f"{claim.better} {claim.worse}")
        for data, _, runs in grouped(rows, by_split=SPLIT_KEYS.isdisjoint(keys)):
            better, worse = _picked(runs, claim.better), _picked(runs, claim.worse)
            if len(better) and len(worse):
                better, worse = _like_for_like(better, worse, keys)
                mean_over = _mean_over(study, better)
                if {"split.people", "split.takes"} & keys.keys():
                    mean_over += _sizes(better, worse)
                context = context_of(data, [better, worse], mean_over)
                found["claims"].append(
                    {"says": claim.says} | _verdict(claim, better, worse) | context
                )
    for data, _, runs in grouped(rows, by_split=True):
        runs = runs.assign(setting=[without(one, SPLIT_KEYS) for one in runs["setting"]])
        if study.winner and runs["setting"].nunique() > 1:
            best = winner(runs)
            of_best = runs[runs["setting"] == best["setting"]]
            found["winners"].append(context_of(data, [of_best], _mean_over(study, of_best)) | best)
    return found


def _models(runs: pd.DataFrame, against: str) -> list[dict[str, Any]]:
    """Compare each model of one data set and split with `against`, or else with the first."""
    settings = [without(setting, {*SPLIT_KEYS, "model"}) for setting in runs["setting"]]
    models = dict(
        iter(runs.groupby((runs["params.model"] + " " + settings).str.strip(), sort=False))
    )
    reference = against if against in models else next(iter(models))
    others = {name: own for name, own in models.items() if name != reference}
    predictions = pooled_predictions(models[reference], True)
    tests = [compare(pooled_predictions(own, True), predictions) for own in others.values()]
    p_values = holm([test.p_value for test in tests]).tolist()

    records = {name: _cost(own, models[reference]) for name, own in models.items()}
    for name, test, p_value in zip(others, tests, p_values, strict=True):
        records[name] |= {
            "difference": round(test.difference, DECIMALS),
            "difference_low": round(test.low, DECIMALS),
            "difference_high": round(test.high, DECIMALS),
            "p_value_holm": float(f"{p_value:.2g}"),
        }
    place = {"data": runs["data"].iloc[0], "split": runs["params.split"].iloc[0]}
    return [place | {"model": name, "against": reference} | own for name, own in records.items()]


def _cost(runs: pd.DataFrame, reference: pd.DataFrame) -> dict[str, Any]:
    """Return a model's accuracy, its training time over the reference's, and its size."""
    seconds = [own["metrics.fit_s_per_fold"].mean() for own in (runs, reference)]
    size = runs.get("metrics.model_mb", pd.Series(dtype=float)).mean()
    return {
        "accuracy": round(runs["metrics.accuracy"].mean(), DECIMALS),
        "training_time_ratio": float(f"{seconds[0] / seconds[1]:.2g}"),
        "model_mb": None if pd.isna(size) else float(f"{size:.2g}"),
    }


def context_of(data: str, sides: Sequence[pd.DataFrame], mean_over: str) -> dict[str, Any]:
    """What stands beside a finding about one or two groups of runs."""
    controls = [runs[f"metrics.{key}"].mean() for runs in sides for key in BASELINES]
    runs = pd.concat(sides)
    return {
        "data": data,
        "simulated": bool((runs["tags.simulated"] == "true").any()),
        "models": ", ".join(runs["params.model"].unique()),
        "split": " and ".join(runs["params.split"].unique()),
        "mean_over": mean_over,
        "best_control": round(max(controls), DECIMALS),
    }


def _mean_over(study: Study, runs: pd.DataFrame) -> str:
    """What varies among these runs, as in "4 models, 3 seeds"."""
    points = pd.DataFrame(point_settings(point) for point in runs["tags.point"])
    counts = {str(key): count for key, count in points.nunique().items() if count > 1}
    parts = []
    for key, count in counts.items():
        name = study.label(key).partition(",")[0]  # without its unit
        parts.append(f"{count} {key}s" if key in ("model", "seed") else f"{count} values of {name}")
    return ", ".join(parts) or "one run"


def _sizes(*sides: pd.DataFrame) -> str:
    """Say on how much each side trained. Shares are rounded to whole people and takes."""
    parts = ""
    for name in ("people", "recordings"):
        if f"metrics.train_{name}" in sides[0]:
            counts = (f"{round(runs[f'metrics.train_{name}'].mean(), 1):g}" for runs in sides)
            parts += f"; {' against '.join(counts)} {name}"
    return parts


def _like_for_like(
    first: pd.DataFrame, second: pd.DataFrame, compared: Collection[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Only the runs whose other settings occur on both sides, if there are such."""

    def other_settings(point: str) -> frozenset:
        return frozenset(point_settings(without(point, compared)).items())

    of_first, of_second = (runs["tags.point"].map(other_settings) for runs in (first, second))
    shared = set(of_first) & set(of_second)
    if not shared:
        return first, second
    return first[of_first.isin(shared)], second[of_second.isin(shared)]


def _picked(runs: pd.DataFrame, conditions: str) -> pd.DataFrame:
    for key, value in point_settings(conditions).items():
        runs = runs[value_of(runs, key) == value]
    return runs


def _verdict(claim: Claim, better: pd.DataFrame, worse: pd.DataFrame) -> dict[str, Any]:
    same_data = set(better["tags.data_digest"]) == set(worse["tags.data_digest"])
    comparison = compare(*(pooled_predictions(runs, same_data) for runs in (better, worse)))
    if not comparison.more_than_noise:
        verdict = (
            "cannot be told apart from noise"
            if claim.expect == "difference"
            else "holds: no difference found"
        )
    else:
        verdict = "holds" if claim.expect == "difference" and comparison.difference > 0 else "fails"
    return {
        "verdict": verdict,
        "better": round(better["metrics.accuracy"].mean(), DECIMALS),
        "worse": round(worse["metrics.accuracy"].mean(), DECIMALS),
        "difference_low": round(comparison.low, DECIMALS),
        "difference_high": round(comparison.high, DECIMALS),
        "p_value": float(f"{comparison.p_value:.2g}"),
    }


def pooled_predictions(runs: pd.DataFrame, same_data: bool) -> list[dict[str, str]]:
    """Where a condition changes the recordings themselves, the n-th takes of a gesture pair up."""
    pooled = []
    for simulated, seed, predictions in runs[
        ["tags.simulated", "params.seed", "predictions"]
    ].to_numpy():
        counts: Counter[str] = Counter()
        for row in sorted(predictions, key=lambda row: row["file"]):
            counts[row["label"]] += 1
            place = f"{seed if simulated == 'true' else ''} {row['label']} {counts[row['label']]}"
            pooled.append(row if same_data else row | {"content": place})
    return pooled


def winner(runs: pd.DataFrame) -> dict[str, Any]:
    """The best setting, and the score of choosing one for each fold from the other folds alone.

    With one test set, the setting is chosen on one half of it and scored on the other.
    """
    hits = pd.concat(
        pd.DataFrame(predictions).assign(setting=setting, seed=seed)
        for setting, seed, predictions in runs[["setting", "params.seed", "predictions"]].to_numpy()
    )
    hits["correct"] = hits["label"] == hits["predicted"]
    if hits["fold"].nunique() == 1:
        hits["fold"] = hits["content"].map(lambda digest: int(digest, 16) % 2)
    overall, chosen = hits.groupby("setting")["correct"].mean(), []
    for _, of_seed in hits.groupby("seed"):  # other seeds' folds hold this fold's recordings
        for fold, tested in of_seed.groupby("fold"):
            best = of_seed[of_seed["fold"] != fold].groupby("setting")["correct"].mean().idxmax()
            chosen.append(tested.loc[tested["setting"] == best, "correct"])
    return {
        "setting": overall.idxmax(),
        "accuracy": round(float(overall.max()), DECIMALS),
        "chosen_blind": round(float(pd.concat(chosen).mean()), DECIMALS),
    }


def sweep_winner(root: Path, run_ids: Sequence[str]) -> str | None:
    """A sentence on the best setting of a sweep, if its runs differ in their models alone."""
    store = project_store(root)
    runs = with_points(pd.DataFrame(row_of(store.client.get_run(run_id)) for run_id in run_ids))
    conditions = runs.filter(regex=rf"^params\.({CONDITION.pattern})")
    if runs["setting"].nunique() < 2 or (conditions.nunique(dropna=False) > 1).any():
        return None
    best = winner(with_predictions(runs, store))
    return (
        f"Best: {best['setting']}, at {best['accuracy']:.1%}. Chosen without the test fold, the "
        f"best setting scores {best['chosen_blind']:.1%}: report that figure."
    )


def with_predictions(runs: pd.DataFrame, store: Store) -> pd.DataFrame:
    uris = [f"runs:/{run_id}/predictions.csv" for run_id in runs["run_id"]]
    return runs.assign(predictions=[store.read(uri, read_predictions) for uri in uris])

import re
import shutil

import pandas as pd
import pytest
from helpers import REPOSITORY, shell
from matplotlib.colors import to_hex
from matplotlib.font_manager import get_font_names

from gesturelab.core.files import read_csv
from gesturelab.core.project import conf_files
from gesturelab.report.latex import latex_table
from gesturelab.report.studies import published
from gesturelab.report.style import model_colours, saved, styled
from gesturelab.report.tables import Table

PAPER = r"""\documentclass[twocolumn]{article}
\usepackage[margin=0.75in]{geometry}\usepackage{booktabs,graphicx}
\begin{document}Text. %s \end{document}
"""


@pytest.fixture
def results(project):
    shutil.copytree(REPOSITORY / "results", project / "results")
    return project / "results"


def compiled(folder):
    """The text of a two-column paper that holds all the .tex files."""
    if not (shutil.which("pdflatex") and shutil.which("pdftotext")):
        pytest.skip("needs pdflatex and pdftotext")
    inputs = " ".join(rf"\input{{{file.name}}}" for file in sorted(folder.glob("*.tex")))
    (folder / "paper.ltx").write_text(PAPER % inputs)
    log = shell("pdflatex -halt-on-error -interaction=nonstopmode paper.ltx", folder).stdout
    assert "Overfull" not in log and "too large" not in log
    return shell("pdftotext paper.pdf -", folder).stdout


@pytest.mark.parametrize("name", conf_files(REPOSITORY, "study"))
def test_every_published_chart_has_titled_legends_and_no_null(name):
    results = published(REPOSITORY, name)
    for chart in results.charts():
        with styled() as figure:
            axes = figure.subplots()
            legends = chart.draw(axes)
        ticks = [one.get_text() for one in (*axes.get_xticklabels(), *axes.get_yticklabels())]
        texts = [*ticks, *(name for entries in legends.values() for name in entries)]
        assert all(legends) and not re.search("null|None|nan", " ".join(texts))
        if chart.metric == "accuracy":
            assert "First 0.1 s" in [*texts, *re.findall("First 0.1 s", axes.get_title())]
    (scores,) = (table for table in results.tables() if table.name == "scores")
    assert "First 0.1 s" in scores.cells[0]


def test_a_model_has_one_colour_in_every_chart():
    seen = set()
    for name in ("leaderboard", "feature_sets", "acoustic_noise", "stft_vs_raw"):
        with styled() as figure:
            entries = published(REPOSITORY, name).charts()[0].draw(figure.subplots())["model"]
        seen |= {(model, to_hex(patch.get_facecolor())) for model, patch in entries.items()}
    assert len(seen) == len({model for model, _ in seen}) == len({colour for _, colour in seen})
    colours = model_colours(["mine", "yours"])
    assert len(set(colours.values())) == len(colours)


def test_an_export_holds_the_means_of_the_runs_and_compiles(results, project, cli):
    assert "published runs" in cli("export", "mad_vs_mmad", "--out", "paper").out
    runs = pd.read_csv(results / "mad_vs_mmad.csv").query(
        "`params.dataset` == 'hn_gestures' and `params.split` == 'person' "
        "and `params.model` == 'paper' and `params.wifi.interval.method` == 'mad'"
    )
    (row,) = (
        row
        for row in read_csv(project / "paper" / "mad_vs_mmad-scores.csv")
        if (row["data"], row["split"], row["model"]) == ("hn_gestures", "person", "paper")
        and "method=mad" in row["setting"]
    )
    mean = runs["metrics.accuracy"].mean()
    assert (row["seeds"], float(row["accuracy"])) == ("3", pytest.approx(mean, abs=1e-4))
    svg = (project / "paper" / "mad_vs_mmad.svg").read_text()
    assert ">MMAD</text>" in svg and 'width="489.6pt"' in svg  # 6.8 inches
    text = compiled(project / "paper")
    assert f"{mean:.1%}" in text and "mean over 3 seeds" in " ".join(text.split())


def test_labels_stay_text_in_latex(tmp_path):
    labels = ["[x] 50% & #1", r"\input{gone}", "*a<b>c|d", "$e^f~g$", "a--b café"]
    table = Table("scores", "100%", [["a\\b & c", "[d] " * 9], *([one, "1"] for one in labels)], [])
    (tmp_path / "table.tex").write_text(latex_table(table, "R&D}", "x"), encoding="utf-8")
    text = compiled(tmp_path)
    assert all(part in text for part in ("[x] 50% & #1", r"\input{gone}", "*a<b>c|d", "a--b"))


def test_an_export_replaces_only_its_own_unedited_files(results, project, cli):
    command, table = ("export", "hampel", "--out", "paper"), project / "paper" / "hampel-best.tex"
    assert cli(*command).status == 0
    before = table.read_text()
    found = results / "hampel.json"
    found.write_text(found.read_text().replace("hn_gestures", "other"))
    assert cli(*command).status == 0 and table.read_text() != before

    table.write_text("my edit")
    assert "hampel-best.tex is in the way" in cli(*command).err
    assert table.read_text() == "my edit"


def test_an_export_says_what_it_lacks(project, cli):
    assert "gesturelab run -m study=hampel" in cli("export", "hampel", "--out", "paper").err
    assert "there are only" in cli("export", "hampl", "--out", "paper").err


@pytest.mark.filterwarnings("error:Glyph")
def test_chinese_names_have_their_glyphs():
    if "WenQuanYi Micro Hei" not in get_font_names():
        pytest.skip("needs a Chinese font")

    def drawn(text):
        with styled() as figure:
            figure.suptitle(text)
            return saved(figure)

    assert drawn("挥手") != drawn("再见")  # missing glyphs are all the same box


def test_runs_on_different_tasks_have_their_own_columns_and_controls(project, cli):
    assert cli("run", "out=runs/all").status == 0
    assert cli("run", "model=paper", "split.gestures=[cross,swing]", "out=runs/two").status == 0
    assert cli("export", "runs", "--out", "paper").status == 0
    table = (project / "paper/runs-models.tex").read_text()
    assert "Control: chance & 33.3 & 50.0" in table and "split.gestures=" in table
    assert "only the gestures cross and swing" in (project / "paper/runs-methods.tex").read_text()


@pytest.mark.parametrize(("folds", "words"), [(2, "held out in folds"), (5, "held out in turn")])
def test_the_methods_say_how_the_default_split_held_people_out(folds, words, project, cli):
    keys = ("model=paper", "wifi.simulator.people=3", f"split.folds={folds}")
    assert cli("run", *keys, "out=o").status == 0
    assert cli("export", "o", "--out", "paper").status == 0
    assert words in (project / "paper/runs-methods.tex").read_text()

"""A figure: some of a study's charts side by side, with their legends below."""

import math
from collections.abc import Sequence

from matplotlib.figure import Figure

from gesturelab.report.charts import Chart, Legends
from gesturelab.report.style import COLUMN_IN, saved, styled

TITLE_CHARACTERS = 30  # on one line
LEGEND_LINE_IN = 0.17
CHARACTER_IN = 0.062  # about, at the figures' font size
HANDLE_IN = 0.36  # a legend entry's sample and the space around it


def figure_of(charts: Sequence[Chart], format: str = "png", most_columns: int = 2) -> bytes:
    """Each chart is as wide as one column of a paper."""
    columns = min(len(charts), most_columns)
    lines = [charts[start : start + columns] for start in range(0, len(charts), columns)]
    heights = [max(chart.height_in for chart in line) for line in lines]
    width = columns * COLUMN_IN
    with styled(width, sum(heights)) as figure:
        grid = figure.add_gridspec(len(lines), columns, height_ratios=heights)
        legends: Legends = {}
        for number, chart in enumerate(charts):
            axes = figure.add_subplot(grid[divmod(number, columns)], title=_title(chart))
            for title, entries in chart.draw(axes).items():
                legends.setdefault(title, {}).update(entries)
        _add_legends(figure, legends)
        return saved(figure, format)


def _title(chart: Chart) -> str:
    if len(chart.title) <= TITLE_CHARACTERS:
        return chart.title
    return chart.title.replace(", ", ",\n")


def _add_legends(figure: Figure, legends: Legends) -> None:
    """Make the figure taller, and put the legends one below the other in the new space."""
    width, charts_in = figure.get_size_inches()
    below_in = 0.0
    for title, entries in reversed(legends.items()):
        entry_in = HANDLE_IN + CHARACTER_IN * max(map(len, entries))
        columns = max(1, int(width / entry_in))
        legend = figure.legend(
            list(entries.values()),
            list(entries),
            title=title,
            title_fontproperties={"weight": "bold"},
            ncols=columns,
            loc="lower center",
            bbox_to_anchor=(width / 2, below_in),
            bbox_transform=figure.dpi_scale_trans,
            borderaxespad=0,
            columnspacing=1,
            handletextpad=0.5,
            labelspacing=0.3,
        )
        legend.set_in_layout(False)
        below_in += LEGEND_LINE_IN * (1 + math.ceil(len(entries) / columns))
    height = charts_in + below_in
    figure.set_size_inches(width, height)
    figure.set_layout_engine("constrained", rect=(0, below_in / height, 1, charts_in / height))

"""The look of every figure."""

import base64
import io
import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any
from zlib import crc32

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names
from matplotlib.rcsetup import cycler

from gesturelab.core.outputs import MAKER
from gesturelab.core.project import conf_files, find_root

COLUMN_IN = 3.4  # the width of a column in a two-column paper
SCREEN_DPI = 130
# A colour stands for a model. Green and vermilion mean right and wrong, and all else is grey.
_LINES = cycler(color=["black", "0.45", "0.7"], linestyle=["-", "--", ":"])
_MODEL_COLOURS = {
    "default": "#0072b2",
    "paper": "#e69f00",
    "as_printed": "#882255",
    "cnn": "#332288",
    "bagged_trees": "#cc79a7",
    "linear_svm": "#56b4e9",
    "medium_tree": "#8c564b",
    "raw_cnn": "#aa4499",
    "tree": "#999933",
    "svm": "#88ccee",
    "forest": "#554400",
    "one_sensor": "#bbaa77",
    "multi_sensor": "#9467bd",
    "motion_weighted": "#f0e442",
    "viewpoint_weighted": "#667799",
    "tslearn": "#ffaabb",
    "minirocket": "#aa3377",
    "minirocket_plain": "#eeaacc",
    "dtw": "#775533",
    "lstm": "#66ccee",
    "resnet": "#443399",
    "transformer": "#bbbb44",
    "stgcn": "#9988dd",
}
_OWN_MODEL_COLOURS = [
    *("#6a3d9a", "#e7298a", "#00c2c7", "#5c3a00", "#c9b800", "#003f5c"),
    *("#8073ff", "#c000ff", "#7a0177", "#0000e0", "#007f8c", "#d9a5ff"),
]
# For the glyphs that Matplotlib's own font lacks. Two each of Windows and macOS, then Linux's.
_EAST_ASIAN_FONTS = (
    *("Microsoft YaHei", "Malgun Gothic", "Hiragino Sans GB", "Arial Unicode MS"),
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "WenQuanYi Micro Hei"),
)
_INSTALLED_FONTS = set(get_font_names())
logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)  # some of those have no bold
_STYLE = {
    "font.family": ["DejaVu Sans", *(one for one in _EAST_ASIAN_FONTS if one in _INSTALLED_FONTS)],
    "font.size": 8,
    "axes.titlesize": 8.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": _LINES,
    "legend.frameon": False,
    "text.parse_math": False,  # a name with dollar signs stays text
    "pdf.fonttype": 42,  # TrueType: publishers refuse Type 3
    "svg.fonttype": "none",  # text, not outlines
    "svg.hashsalt": MAKER,  # the same figure gives the same file
}
_METADATA: dict[str, dict[str, Any]] = {
    "png": {"Software": MAKER},
    "pdf": {"Creator": MAKER, "CreationDate": None},
    "svg": {"Creator": MAKER, "Date": None},
}


def model_colours(names: Iterable[str]) -> dict[str, str]:
    """For the built-in models, the project's own, and `names`.

    An own model's name picks its colour, or else the next one that no other has.
    """
    colours, spare = dict(_MODEL_COLOURS), _OWN_MODEL_COLOURS
    for name in sorted({*conf_files(find_root(), "model"), *names} - set(colours)):
        start = crc32(name.encode()) % len(spare)
        free = [one for one in spare[start:] + spare[:start] if one not in colours.values()]
        colours[name] = free[0] if free else spare[start]
    return colours


@contextmanager
def styled(width: float = 10, height: float = 3) -> Iterator[Figure]:
    """An empty figure of this size in inches. It must be drawn and saved inside the block."""
    with mpl.rc_context(_STYLE):  # type: ignore[arg-type]
        yield Figure((width, height), layout="constrained")


def saved(figure: Figure, format: str = "png") -> bytes:
    image = io.BytesIO()
    figure.savefig(image, format=format, dpi=SCREEN_DPI, metadata=_METADATA[format])
    return image.getvalue()


def embedded(png: bytes) -> str:
    """As the `src` of an image in a page."""
    return "data:image/png;base64," + base64.b64encode(png).decode()

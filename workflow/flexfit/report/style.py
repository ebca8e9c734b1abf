"""The look that all figures share, and how they are saved."""

import math
import sys
import textwrap
from collections.abc import Iterable
from io import BytesIO
from pathlib import Path

import matplotlib as mpl
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontEntry, fontManager
from matplotlib.rcsetup import cycler

# Okabe and Ito's palette, which stays distinct under colour blindness.
PALETTE = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999"]
PALETTE += ["#332288", "#882255", "#999933", "#663311"]  # for the few studies that need more
GREY = "#666666"
PAGE_WIDTH = 7.2  # inches: two journal columns

# For Chinese, Japanese and Korean labels. conda puts it where Matplotlib does not look.
_CJK = [
    FontEntry(str(path), name="Noto Sans CJK", weight=400, size="scalable")
    for path in Path(sys.prefix).glob("fonts/NotoSansCJKsc*")
]
fontManager.ttflist += _CJK

mpl.rcParams.update(
    {
        "font.family": ["DejaVu Sans", *(font.name for font in _CJK)],
        "font.size": 8,
        "axes.titlesize": 9,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.prop_cycle": cycler(color=PALETTE),
        "figure.constrained_layout.h_pad": 0.07,
        "figure.constrained_layout.w_pad": 0.1,  # slanted tick labels overshoot the solver's margin
        "legend.frameon": False,
        "lines.linewidth": 1.2,
        "pdf.fonttype": 42,  # text stays editable
        "text.parse_math": False,  # a label with $ in it is the user's text
    }
)


def colours(labels: Iterable[str]) -> dict[str, str]:
    """A colour for each distinct label, in order of appearance."""
    return {label: PALETTE[i % len(PALETTE)] for i, label in enumerate(dict.fromkeys(labels))}


def panels(
    count: int, columns: int = 3, height: float = 2.0, share_y: bool = False
) -> tuple[Figure, list[Axes]]:
    """A page-wide figure of `count` panels, each row `height` inches high."""
    columns = 2 if (count, columns) == (4, 3) else min(columns, count)  # leaves none alone
    rows = math.ceil(count / columns)
    width = PAGE_WIDTH if columns > 1 else 0.65 * PAGE_WIDTH
    figure = Figure(figsize=(width, rows * height + 0.4), layout="constrained")
    axes = list(figure.subplots(rows, columns, sharey=share_y, squeeze=False).flat)
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def legend(figure: Figure) -> None:
    """One legend above the panels, with each label once."""
    entries = {
        label: handle
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    if entries:
        columns = len(entries) if sum(map(len, entries)) < 60 else 4
        figure.legend(entries.values(), entries, loc="outside upper center", ncols=columns)


def as_files(figure: Figure, stem: str) -> dict[str, bytes]:
    """The figure as a PNG for the report and a vector PDF for a paper."""
    raster, vector = BytesIO(), BytesIO()
    figure.savefig(raster, format="png", dpi=170)
    figure.set_layout_engine("none")  # the layout is solved; solving it again doubles the time
    figure.savefig(vector, format="pdf", metadata={"CreationDate": None})
    return {f"{stem}.png": raster.getvalue(), f"{stem}.pdf": vector.getvalue()}


def caption(label: str, width: int = 34) -> str:
    return textwrap.fill(label, width, max_lines=3, placeholder="…")


def offsets(labels: Iterable[str]) -> tuple[dict[str, float], float]:
    """Where each label sits beside the others at one tick, and the room that it has."""
    names = list(dict.fromkeys(labels))
    width = 0.8 / len(names)
    return {name: (i - (len(names) - 1) / 2) * width for i, name in enumerate(names)}, width


def name_ticks(axes: Axes, labels: list[str]) -> None:
    crowded = len(labels) * max(map(len, labels), default=0) > 27
    slant: dict = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    axes.set_xticks(range(len(labels)), labels, **slant)
    axes.set_xlim(-0.6, len(labels) - 0.4)
    if labels == [""]:
        axes.set_xticks([])


def interval(axes: Axes, x: object, rows: pd.DataFrame, **style: object) -> None:
    """Posterior means with their HDIs, upright."""
    axes.vlines(x, rows["hdi_low"], rows["hdi_high"], color=style["color"], lw=1.2)  # type: ignore[arg-type]
    axes.plot(x, rows["mean"], **({"marker": "o", "ms": 3.5, "ls": ""} | style))  # type: ignore[arg-type]

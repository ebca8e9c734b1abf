"""Renders the report: one HTML file with its figures inside."""

import base64
import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from flexfit.config.study import Config
from flexfit.report.chapter import Chapter, listed

OPEN_ROWS, MOST_ROWS = 30, 600
HEADINGS = {
    "hdi": "HDI",
    "sd": "SD",
    "se": "SE",
    "ess": "ESS",
    "rhat": "R-hat",
    "bma": "BMA",
    "cpu": "CPU",
    "ci": "CI",
}


def render_report(
    config: Config,
    chapters: list[Chapter],
    pictures: dict[str, Path],
    data_digest: str,
    versions: dict[str, str],
) -> str:
    pages = Environment(
        loader=PackageLoader("flexfit.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    parts: Any = pages.get_template("parts.html").module

    def figure(name: str, caption: str) -> Markup:
        if name not in pictures:
            return Markup()
        # As pixels, since a vector image would hold each plotted person's exact value.
        return parts.figure(name, base64.b64encode(pictures[name].read_bytes()).decode(), caption)

    def table(frame: pd.DataFrame, caption: str) -> Markup:
        if frame.empty:
            return Markup()
        shown = frame.head(MOST_ROWS)
        numeric = [pd.api.types.is_numeric_dtype(dtype) for dtype in shown.dtypes]
        columns = [[_cell(str(name), value) for value in values] for name, values in shown.items()]
        checks = shown.columns.intersection(["converged", "reliable", "score_reliable"])
        doubtful = ~shown[checks].astype(bool).all(axis=1)
        rows = zip(zip(*columns, strict=True), doubtful, strict=True)
        headings = map(_heading, shown.columns)
        return parts.table(
            caption, list(headings), numeric, rows, len(frame), len(shown), len(frame) > OPEN_ROWS
        )

    def filled(template: str) -> Iterator[Markup]:
        for chapter in chapters:
            if (file := chapter.folder / template).is_file():
                yield Markup(pages.from_string(file.read_text("utf-8")).render(chapter.context))

    pages.globals |= {"figure": figure, "table": table, "listed": listed}
    settings = config.model_dump(mode="json", by_alias=True, exclude_unset=True)
    for section in ("data", "card_sorting"):
        # An ID beside its reason for exclusion is clinical information.
        if (settings.get(section) or {}).get("exclude"):
            settings[section]["exclude"] = "see tables/exclusions.csv"
    body = pages.get_template("body.html").render(
        config=config,
        filled=filled,
        findings=[finding for chapter in chapters for finding in chapter.findings],
        settings=yaml.safe_dump(
            settings, sort_keys=False, allow_unicode=True, default_flow_style=None
        ),
        versions=versions,
        data_digest=data_digest,
        written=datetime.now().astimezone(),
    )
    contents = re.findall(r'<section id="([\w-]+)">\s*<h2>(.*?)</h2>', body)
    return pages.get_template("report.html").render(
        body=Markup(body), contents=[(a, Markup(t)) for a, t in contents]
    )


def effective_config(config: Config) -> str:
    """A config that repeats this run, with the defaults written out."""
    full = config.model_dump(mode="json", by_alias=True)
    if config.card_sorting:
        full = {
            key: full[key] for key in ("results", "seed", "simulated", "groups", "card_sorting")
        }
    else:
        # In these, a key that is left out keeps the model's own value and not the default.
        given = config.model_dump(mode="json", include={"models", "variations"}, exclude_unset=True)
        full |= {"models": [model.name for model in config.models]} | given
    return yaml.safe_dump(full, sort_keys=False, allow_unicode=True, default_flow_style=None)


def _heading(column: object) -> str:
    words = (HEADINGS.get(word, word) for word in str(column).split("_"))
    return " ".join(words).replace("/", "/\N{ZERO WIDTH SPACE}")  # lets a group's name wrap


def _cell(column: str, value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if not isinstance(value, float):
        return "" if value is None else str(value)
    if np.isnan(value):
        return ""
    if column == "p_positive":
        return ">0.999" if value > 0.999 else "<0.001" if value < 0.001 else f"{value:.3f}"
    if column == "p" or column.startswith("p_"):
        return "<0.001" if value < 0.001 else f"{value:.3f}"
    if "rhat" in column or abs(value) < 0.1:
        return f"{value:.3f}".replace("-0.000", "0.000").replace("-", "−")
    digits = (
        1
        if column.startswith("elpd") and abs(value) >= 10
        else max(0, 2 - int(np.floor(np.log10(min(abs(value), 1e3)))))
    )
    return f"{value:.{digits}f}".replace("-", "−")

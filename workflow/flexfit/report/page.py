"""Renders the report: one HTML file with its figures inside, and the sources that it cites."""

import base64
import re
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd
import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from flexfit.config.study import Config
from flexfit.locations import PACKAGE, bundled
from flexfit.report.cells import bracketed, by_group, called, cell, heading, mean_and_sd
from flexfit.report.chapter import Chapter, counted, listed

MOST_ROWS = 600
FORMATTERS = (listed, counted, bracketed, mean_and_sd, by_group, called)
TITLES = re.compile(r'<section id="([\w-]+)">\s*<h2>(.*?)</h2>')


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
    figure_numbers: dict[str, str] = {}
    table_numbers, main, supplementary = count(1), count(1), count(1)

    def figure(name: str, caption: str, folded: bool = False) -> Markup:
        if name not in pictures:
            return Markup()
        figure_numbers[name] = f"S{next(supplementary)}" if folded else str(next(main))
        # As pixels, since a vector image would hold each plotted person's exact value.
        image = base64.b64encode(pictures[name].read_bytes()).decode()
        return parts.figure(name, figure_numbers[name], image, caption)

    def table(frame: pd.DataFrame, caption: str, folded: bool = True) -> Markup:
        if frame.empty:
            return Markup()
        shown = parts.table(map(heading, frame.columns), *_grid(frame.head(MOST_ROWS)))
        return parts.captioned(shown, caption, len(frame), MOST_ROWS, folded)

    def paper_table(frame: pd.DataFrame, caption: str) -> Markup:
        if frame.empty:
            return Markup()
        whole = parts.table(frame.columns, *_grid(frame))
        return parts.numbered(whole, next(table_numbers), caption)

    def filled(template: str) -> list[Markup]:
        files = [chapter.folder / template for chapter in chapters]
        texts = [file.read_text("utf-8") if file.is_file() else "" for file in files]
        return [
            Markup(pages.from_string(text).render(chapter.context).strip())
            for text, chapter in zip(texts, chapters, strict=True)
        ]

    pages.globals |= {each.__name__: each for each in (figure, table, paper_table, *FORMATTERS)}
    pages.globals["versions"] = versions
    settings = config.model_dump(mode="json", by_alias=True, exclude_unset=True)
    for section in ("data", "card_sorting"):
        # An ID beside its reason for exclusion is clinical information.
        if (settings.get(section) or {}).get("exclude"):
            settings[section]["exclude"] = "see tables/exclusions.csv"
    results = filled("results.html")
    titles = [Markup(found[2] if (found := TITLES.search(text)) else "") for text in results]
    body = pages.get_template("body.html").render(
        config=config,
        filled=filled,
        results=results,
        findings=[finding for chapter in chapters for finding in chapter.findings],
        topics=zip(titles, chapters, strict=True),
        figure_numbers=figure_numbers,
        settings=_as_yaml(settings),
        data_digest=data_digest,
    )
    return pages.get_template("report.html").render(
        config=config,
        body=Markup(body),
        contents=[(anchor, Markup(title)) for anchor, title in TITLES.findall(body)],
        written=datetime.now().astimezone(),
    )


def bibliography(page: str) -> str:
    """The BibTeX entries of the sources that the page's methods cite.

    Each stored entry opens with a comment that holds the words by which it is cited.
    """
    methods = Markup(page.partition('<p id="methods-text">')[2].partition("</p>")[0]).striptags()
    files = (bundled("stan/references.bib"), PACKAGE / "report/references.bib")
    entries = [entry.strip() for file in files for entry in file.read_text("utf-8").split("\n\n")]
    cited = (entry for entry in entries if entry.splitlines()[0].removeprefix("% ") in methods)
    return "\n\n".join(cited) + "\n"


def effective_config(config: Config) -> str:
    """A config that repeats this run, with the defaults written out."""
    full = config.model_dump(mode="json", by_alias=True, include=config.applicable)
    # In these, a key that is left out keeps the model's own value and not the default.
    given = config.model_dump(mode="json", include={"models", "variations"}, exclude_unset=True)
    return _as_yaml(full | {"models": [model.name for model in config.models]} | given)


def _as_yaml(settings: dict[str, Any]) -> str:
    return yaml.safe_dump(settings, sort_keys=False, allow_unicode=True, default_flow_style=None)


def _grid(frame: pd.DataFrame) -> tuple[list[bool], zip]:
    """Which columns are numbers, and each row's cells with whether it failed a check."""
    numeric = [pd.api.types.is_numeric_dtype(dtype) for dtype in frame.dtypes]
    columns = [[cell(str(name), value) for value in values] for name, values in frame.items()]
    checks = frame.columns.intersection(["converged", "reliable", "score_reliable"])
    doubtful = ~frame[checks].astype(bool).all(axis=1)
    return numeric, zip(zip(*columns, strict=True), doubtful, strict=True)

"""Writes what users see: tables, figures, fits, regressors and the report."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from flexfit.config.study import MAIN
from flexfit.figures.gallery import draw_figures
from flexfit.figures.style import save
from flexfit.files import fetch, slugs, written_whole
from flexfit.pipeline.inputs import user_files
from flexfit.pipeline.work import Work
from flexfit.report.events import write_events
from flexfit.report.findings import cautions, findings
from flexfit.report.page import render_report
from flexfit.report.spreadsheets import write_table
from flexfit.study.inference import Inference
from flexfit.study.tables import study_tables
from flexfit.tables import Tables


def publish(work: Work, receipt: Path) -> None:
    study, results = work.study, work.folder.parent
    figures: Iterator[tuple[str, Figure]]
    if study.config.card_sorting:
        tables, drawn, opening = _card_sorting(work)
        figures, warnings = iter(drawn.items()), []
    else:
        tables = _reversal_tables(work) if study.analyses else {}
        for validation in work.jobs["validations"].values():
            if (summary := work.folder / validation["summary"]).exists():
                tables |= fetch(summary)
        figures, opening, warnings = (
            draw_figures(study, tables),
            findings(study, tables),
            cautions(tables),
        )

    written = [write_table(t, results / "tables" / f"{name}.csv") for name, t in tables.items()]
    pictures = {}
    for name, figure in figures:
        written += (saved := save(figure, results / "figures" / name))
        pictures[name] = saved[0]
    written += _copy_fits(work)
    if study.config.regressors:
        written += _write_regressors(work)
    page = render_report(study, tables, pictures, opening, warnings, user_files(study.config))
    for name, text in {"config.used.yaml": page.config, "report.html": page.html}.items():
        with written_whole(results / name) as partial:
            partial.write_text(text, encoding="utf-8")

    names = [path.relative_to(results).as_posix() for path in written]
    _remove_stale(work, set(names))
    with written_whole(receipt) as partial:
        partial.write_text(json.dumps({"files": names, "cautions": warnings}))


def _remove_stale(work: Work, current: set[str]) -> None:
    """Only files that an earlier run published: anything else in these folders is the user's."""
    for old in [*work.folder.glob("published-*.json"), *work.folder.glob("outdated-*.json")]:
        for name in set(json.loads(old.read_text())["files"]) - current:
            (work.folder.parent / name).unlink(missing_ok=True)
        old.unlink()
    for folder in ("tables", "figures", "fits", "regressors"):
        for leftover in (work.folder.parent / folder).rglob(".partial-*"):  # of a killed run
            leftover.unlink()


def _reversal_tables(work: Work) -> Tables:
    jobs, inferences = work.jobs, {}
    for name, analysis in work.study.analyses.items():
        keys = {(group, model): key for a, group, model, key in jobs["cells"] if a == name}
        inferences[name] = Inference(
            analysis,
            {cell: work.fit(key, [name, *cell], people=False) for cell, key in keys.items()},
            {
                cell: fetch(work.folder / "scores" / f"{key}-{jobs['score_code']}.pickle")
                for cell, key in keys.items()
            },
        )
    assessments = {
        (group, model): fetch(work.folder / "predictions" / f"{name}.pickle")
        for name, (group, model) in jobs["predictions"].items()
    }
    tables = study_tables(work.study.config, inferences, assessments)
    optima = [fetch(work.folder / "optima" / f"{key}.pickle") for key in jobs["optima"]]
    for name in optima[0] if optima else []:
        table = pd.concat([found[name] for found in optima], ignore_index=True)
        tables[name] = table[["model", *table.columns.drop("model")]]
    return tables


def _card_sorting(work: Work) -> tuple[Tables, dict[str, Figure], list[str]]:
    from flexfit.card_sorting.analysis import analyse
    from flexfit.card_sorting.findings import findings as sorting_findings
    from flexfit.figures.card_sorting import draw

    config, settings = work.study.config, work.study.config.card_sorting
    assert settings
    networks, sessions = (
        fetch(work.folder / "sorting" / name) for name in work.jobs["card_sorting"]
    )
    tables = analyse(work.study.sorting, sessions, networks, settings, config.groups, config.seed)
    return tables, draw(tables, networks, settings), sorting_findings(tables)


def _copy_fits(work: Work) -> Iterator[Path]:
    cells = work.jobs["cells"]
    analyses, groups, models = (slugs(cell[part] for cell in cells) for part in range(3))
    for analysis, group, model, key in cells:
        folder = work.folder.parent / "fits" / ("" if analysis == MAIN else analyses[analysis])
        target = folder / f"{groups[group]}.{models[model]}.nc"
        with written_whole(target) as partial:
            shutil.copyfile(work.fit_file(key), partial)
        yield target


def _write_regressors(work: Work) -> Iterator[Path]:
    results, analysis = work.folder.parent, work.study.main
    tables = [
        fetch(work.folder / "regressors" / f"{name}.pickle").assign(group=group, model=model)
        for name, (group, model) in work.jobs["predictions"].items()
    ]
    table = pd.concat(tables, ignore_index=True)
    first = ["participant", "group", "model"]
    table = table[[*first, *table.columns.drop(first)]]
    yield from write_events(table, analysis.models, results / "regressors")
    tidy = analysis.tidy({"regressors": table.drop(columns="file")})["regressors"]
    yield write_table(tidy, results / "tables" / "regressors.csv")

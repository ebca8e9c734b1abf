"""Writes what users see into a folder: tables, figures, fits, regressors and the report."""

import json
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from flexfit.config.study import MAIN
from flexfit.figures.gallery import draw_figures
from flexfit.figures.style import save
from flexfit.files import digest, fetch, slugs, unseal, written_whole
from flexfit.pipeline.code import versions
from flexfit.pipeline.inputs import refuse_late_edits
from flexfit.pipeline.work import Work
from flexfit.report.events import write_events
from flexfit.report.findings import cautions, findings
from flexfit.report.page import render_report
from flexfit.report.spreadsheets import write_table
from flexfit.study.inference import Inference
from flexfit.study.tables import study_tables
from flexfit.tables import Tables


def write_results(work: Work, folder: Path) -> list[str]:
    """Returns the report's cautions."""
    study = work.study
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

    refuse_late_edits(study.config, work.jobs["inputs"])

    for name, table in tables.items():
        write_table(table, folder / "tables" / f"{name}.csv")
    pictures = {name: save(figure, folder / "figures" / name)[0] for name, figure in figures}
    _copy_fits(work, folder / "fits")
    if study.config.regressors:
        _write_regressors(work, folder)
    data_digest = digest(*sorted(work.jobs["inputs"].values()))
    page = render_report(study, tables, pictures, opening, warnings, data_digest, _versions(work))
    (folder / "config.used.yaml").write_text(page.config, encoding="utf-8")
    (folder / "report.html").write_text(page.html, encoding="utf-8")
    return warnings


def _versions(work: Work) -> dict[str, str]:
    """Those that made the fits, which may since have been replaced."""
    stamps = [
        json.loads(work.fit(key, people=False).tree.attrs["versions"]) for key in work.jobs["fits"]
    ] or [versions()]
    return {name: " and ".join(sorted({s[name] for s in stamps})) for name in stamps[0]}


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


def _copy_fits(work: Work, root: Path) -> None:
    cells = work.jobs["cells"]
    analyses, groups, models = (slugs(cell[part] for cell in cells) for part in range(3))
    for analysis, group, model, key in cells:
        folder = root / ("" if analysis == MAIN else analyses[analysis])
        target = folder / f"{groups[group]}.{models[model]}.nc"
        with written_whole(target) as partial:
            partial.write_bytes(unseal(work.fit_file(key)))


def _write_regressors(work: Work, results: Path) -> None:
    analysis = work.study.main
    tables = [
        fetch(work.folder / "regressors" / f"{name}.pickle").assign(group=group, model=model)
        for name, (group, model) in work.jobs["predictions"].items()
    ]
    table = pd.concat(tables, ignore_index=True)
    first = ["participant", "group", "model"]
    table = table[[*first, *table.columns.drop(first)]]
    list(write_events(table, analysis.models, results / "regressors"))
    tidy = analysis.tidy({"regressors": table.drop(columns="file")})["regressors"]
    write_table(tidy, results / "tables" / "regressors.csv")

"""Writes what users see into a folder: tables, figures, fits, regressors and the report."""

import json
from pathlib import Path

import h5py

from flexfit.analyses.loading import sections_of
from flexfit.config.study import MAIN
from flexfit.files import digest, fetch, slugs, unseal, written_whole
from flexfit.pipeline.code import versions
from flexfit.pipeline.sections import Products, chapter
from flexfit.pipeline.work import Work
from flexfit.report.page import bibliography, effective_config, render_report
from flexfit.report.spreadsheets import write_tables


def write_results(work: Work, folder: Path) -> list[str]:
    """Returns the report's cautions."""
    config, jobs = work.study.config, work.jobs["sections"]
    # A validation target's section is there only if that target was run.
    done = {n: job for n, job in jobs.items() if (work.folder / job["tables"]).exists()}
    for job in done.values():
        for name, content in fetch(work.folder / job["files"]).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
    write_tables(work.study.checked(), folder)
    _copy_fits(work, folder / "fits")

    run = Products(work, work.study, [job["tables"] for job in done.values()])
    chapters = [
        chapter(run.section(kind) if kind.has_job() else kind(), run)
        for kind in sections_of(work.study)
        if run.has(kind) or not kind.has_job()
    ]
    pictures = {path.stem: path for path in folder.glob("figures/*.png")}
    data_digest = digest(*sorted(work.jobs["inputs"].values()))
    page = render_report(config, chapters, pictures, data_digest, _versions(work))
    (folder / "config.used.yaml").write_text(effective_config(config), encoding="utf-8")
    (folder / "references.bib").write_text(bibliography(page), encoding="utf-8")
    (folder / "report.html").write_text(page, encoding="utf-8")
    return [f.text for each in chapters for f in each.findings if f.kind == "caution"]


def _versions(work: Work) -> dict[str, str]:
    """Those that made the fits, which may since have been replaced."""
    stamps = []
    for key in work.jobs["fits"]:
        with h5py.File(work.fit_file(key)) as fit:  # which spares importing xarray
            stamps.append(json.loads(fit.attrs["versions"]))
    stamps = stamps or [versions()]
    return {name: " and ".join(sorted({s[name] for s in stamps})) for name in stamps[0]}


def _copy_fits(work: Work, root: Path) -> None:
    cells = work.jobs["cells"]
    analyses, groups, models = (slugs(cell[part] for cell in cells) for part in range(3))
    for analysis, group, model, key in cells:
        folder = root / ("" if analysis == MAIN else analyses[analysis])
        target = folder / f"{groups[group]}.{models[model]}.nc"
        with written_whole(target) as partial:
            partial.write_bytes(unseal(work.scored_fit_file(key)))

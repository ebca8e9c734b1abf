rule write_report:
    input:
        # A new plan outdates a report.html that is asked for by name. A dry run stores none.
        plan=[path for path in [PLAN.work.jobs_file] if path.exists()],
        summary=rules.check_study.output.summary,
        fits=expand(rules.fit_model.output, fit=JOBS["fits"]),
        scores=expand(rules.score_model.output, fit=JOBS["fits"]),
        predictions=PLAN.paths("predictions", (f"{name}.pickle" for name in JOBS["predictions"])),
        regressors=PLAN.paths("regressors", (f"{name}.pickle" for name in JOBS["predictions"])),
        optima=expand(rules.find_optimum.output, key=JOBS["optima"]),
        sorting=PLAN.paths("sorting", JOBS["card_sorting"]),
        damaged=PLAN.damaged_validations,
    output:
        # Snakemake would otherwise delete it first, without asking whose it is.
        report=update(PLAN.results / "report.html"),
        receipt=WORK / f"plans/published-{EDITION}",
    log:
        WORK / f"logs/report-{EDITION}.log",
    localrule: True
    params:
        work=PLAN.for_job,
    message:
        "Writing the tables, figures and report"
    script:
        job_script("write_report")


rule add_to_report:
    input:
        summary=lambda wildcards: PLAN.validation(wildcards.target),
        receipt=ancient(rules.write_report.output.receipt),
    output:
        receipt=WORK / ("plans/reported-{target}-" + EDITION),
    log:
        WORK / ("logs/report-{target}-" + EDITION + ".log"),
    localrule: True
    params:
        work=PLAN.for_job,
    message:
        "Adding {wildcards.target} to the report"
    script:
        job_script("write_report")

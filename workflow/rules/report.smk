# A section may hold something of every fit at once, but no participant's draws.
WHOLE_STUDY = {"effects": 0, "trials": sum(job["trials"] for job in JOBS["fits"].values())}


rule make_section:
    input:
        PLAN.section_inputs,
    output:
        tables=WORK / "sections/{section}-{key}.pickle",
        files=WORK / "sections/files-{section}-{key}.pickle",
    log:
        WORK / "logs/{section}-{key}.log",
    benchmark:
        WORK / "logs/{section}-{key}.tsv"
    resources:
        mem_mb=lambda wildcards, attempt: memory_mb(WHOLE_STUDY, attempt),
        runtime=lambda wildcards, attempt: 60 * attempt,
    params:
        job=PLAN.job("make_section"),
    message:
        "Making the report's section on {wildcards.section}"
    script:
        SCRIPT


rule write_report:
    input:
        # A new plan outdates a report.html that is asked for by name. A dry run stores none.
        plan=[path for path in [PLAN.work.jobs_file] if path.exists()],
        summary=rules.check_study.output.summary,
        fits=expand(rules.fit_model.output, fit=JOBS["fits"]),
        scored=expand(rules.score_model.output.scored, fit=JOBS["fits"]),
        sections=PLAN.reported,
    output:
        # Snakemake would otherwise delete it first, without asking whose it is.
        report=update(PLAN.results / "report.html"),
        receipt=WORK / f"plans/published-{EDITION}",
    log:
        WORK / f"logs/report-{EDITION}.log",
    localrule: True
    params:
        job=PLAN.job("write_report"),
    message:
        "Writing the tables, figures and report"
    script:
        SCRIPT


rule add_to_report:
    input:
        sections=lambda wildcards: PLAN.sections_for(wildcards.target),
        # Not `ancient`, or Snakemake would skip this rule whenever only write_report is due.
        receipt=rules.write_report.output.receipt,
    output:
        receipt=WORK / ("plans/reported-{target}-" + EDITION),
    log:
        WORK / ("logs/report-{target}-" + EDITION + ".log"),
    localrule: True
    params:
        job=PLAN.job("write_report"),
    message:
        "Adding {wildcards.target} to the report"
    script:
        SCRIPT

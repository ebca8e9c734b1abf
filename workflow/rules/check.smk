rule check_study:
    output:
        study=WORK / "study.pickle",
        summary=WORK / "summary.txt",
        manifest=PLAN.manifest_file,
        tables=[PLAN.results / "tables" / name for name in JOBS["checked_tables"]],
    log:
        WORK / "logs/check.log",
    localrule: True
    params:
        settings=lambda wildcards: PLAN.settings,
    message:
        "Checking the config and the data"
    shell:
        "{JOB} check_study {WORK:q} {log:q} {params.settings:q} {output.manifest:q}"


# The study is rewritten on any edit. A later job's own name says whether that edit concerns it.
STUDY = ancient(rules.check_study.output.study)


rule check:
    """Read and validate the data, and show what was understood. Compiles nothing."""
    input:
        summary=rules.check_study.output.summary,
        manifest=rules.check_study.output.manifest,
        tables=rules.check_study.output.tables,
    localrule: True
    message:
        "What flexfit understood"
    shell:
        "cat {input.summary:q}"

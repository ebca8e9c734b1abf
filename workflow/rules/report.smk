rule write_report:
    input:
        study=rules.check_study.output.study,
        manifest=rules.check_study.output.manifest,
        fits=expand(rules.fit_model.output, fit=JOBS["fits"]),
        scores=expand(rules.score_model.output, fit=JOBS["fits"]),
        predictions=PLAN.paths("predictions", (f"{name}.pickle" for name in JOBS["predictions"])),
        optima=expand(rules.find_optimum.output, key=JOBS["optima"]),
        sorting=PLAN.paths("sorting", JOBS["card_sorting"]),
    output:
        report=PLAN.results / "report.html",
        receipt=PLAN.receipt,
        deleted=PLAN.deleted_results,
    log:
        WORK / "logs/report.log",
    localrule: True
    message:
        "Writing the tables, figures and report"
    shell:
        "{JOB} write_report {WORK:q} {log:q} {output.receipt:q}"


rule add_to_report:
    input:
        summary=lambda wildcards: PLAN.validation(wildcards.target),
        receipt=ancient(rules.write_report.output.receipt),
    output:
        touch(WORK / ("reported/{target}-" + PLAN.key)),
    log:
        WORK / "logs/report-{target}.log",
    localrule: True
    message:
        "Adding {wildcards.target} to the report"
    shell:
        "{JOB} write_report {WORK:q} {log:q} {input.receipt:q}"

rule check_study:
    output:
        summary=WORK / f"plans/summary-{EDITION}.txt",
    log:
        WORK / f"logs/check-{EDITION}.log",
    # Before any job can fail, so that an earlier report is always marked as out of date.
    priority: 3
    localrule: True
    params:
        job=PLAN.job("check_study"),
    message:
        "Checking the config and the data"
    script:
        SCRIPT


rule check:
    """Read and validate the data, and show what was understood. Compiles nothing."""
    input:
        summary=rules.check_study.output.summary,
    localrule: True
    message:
        "What flexfit understood"
    shell:
        "cat {input.summary:q}"

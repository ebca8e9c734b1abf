rule simulate_sessions:
    output:
        sessions=WORK / "sorting/sessions-{key}.pickle",
    log:
        WORK / "logs/sessions-{key}.log",
    benchmark:
        WORK / "logs/sessions-{key}.tsv"
    resources:
        mem_mb=lambda wildcards, attempt: 2000 * attempt,
        runtime=lambda wildcards, attempt: 60 * attempt,
    params:
        job=PLAN.job("simulate_sessions"),
    message:
        "Simulating card-sorting sessions"
    script:
        SCRIPT

rule train_networks:
    output:
        trained=WORK / "sorting/networks-{key}.pickle",
    log:
        WORK / "logs/networks-{key}.log",
    benchmark:
        WORK / "logs/networks-{key}.tsv"
    resources:
        mem_mb=lambda wildcards, attempt: 1000 * attempt,
        runtime=lambda wildcards, attempt: 10 * attempt,
    params:
        job=PLAN.job("train_networks"),
    message:
        "Training the card-sorting agent's networks"
    script:
        SCRIPT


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

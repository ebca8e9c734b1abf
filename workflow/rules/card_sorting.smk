rule train_networks:
    input:
        study=STUDY,
    output:
        WORK / "sorting/networks-{key}.pickle",
    log:
        WORK / "logs/networks-{key}.log",
    resources:
        mem_mb=lambda wildcards, attempt: 1000 * attempt,
        runtime=lambda wildcards, attempt: 10 * attempt,
    message:
        "Training the card-sorting agent's networks"
    shell:
        "{JOB} train_networks {WORK:q} {log:q} {output:q}"


rule simulate_sessions:
    input:
        study=STUDY,
    output:
        WORK / "sorting/sessions-{key}.pickle",
    log:
        WORK / "logs/sessions-{key}.log",
    resources:
        mem_mb=lambda wildcards, attempt: 2000 * attempt,
        runtime=lambda wildcards, attempt: 60 * attempt,
    message:
        "Simulating card-sorting sessions"
    shell:
        "{JOB} simulate_sessions {WORK:q} {log:q} {output:q}"

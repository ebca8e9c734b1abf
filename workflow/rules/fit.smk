rule compile_program:
    output:
        receipt=WORK / "programs/{program}",
    log:
        WORK / "logs/compile-{program}.log",
    benchmark:
        WORK / "logs/compile-{program}.tsv"
    priority: 2
    resources:
        mem_mb=lambda wildcards, attempt: 4000 * attempt,
        runtime=lambda wildcards, attempt: 30 * attempt,
    params:
        job=PLAN.job("compile_program"),
    message:
        "Compiling a model ({wildcards.program})"
    script:
        SCRIPT


rule fit_model:
    input:
        programs=lambda w: ancient(PLAN.paths("programs", JOBS["fits"][w.fit]["programs"])),
    output:
        draws=WORK / "fits/{fit}.nc",
    log:
        WORK / "logs/fit-{fit}.log",
    benchmark:
        WORK / "logs/fit-{fit}.tsv"
    priority: 1
    threads: lambda w, attempt: PLAN.threads(JOBS["fits"][w.fit], workflow.resource_settings.cores, attempt)
    resources:
        mem_mb=lambda w, attempt: memory_mb(JOBS["fits"][w.fit], attempt),
        runtime=lambda w, attempt: minutes(JOBS["fits"][w.fit], attempt),
    params:
        job=PLAN.job("fit_model"),
        label=PLAN.label,
    message:
        "Fitting {params.label}"
    script:
        SCRIPT

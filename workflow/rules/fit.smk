rule compile_program:
    input:
        study=STUDY,
    output:
        WORK / "programs/{program}",
    log:
        WORK / "logs/compile-{program}.log",
    priority: 2
    resources:
        mem_mb=lambda wildcards, attempt: 4000 * attempt,
        runtime=lambda wildcards, attempt: 30 * attempt,
    message:
        "Preparing the Stan program {wildcards.program}"
    shell:
        "{JOB} compile_program {WORK:q} {log:q} {wildcards.program} {output:q}"


rule fit_model:
    input:
        study=STUDY,
        programs=lambda w: ancient(PLAN.paths("programs", JOBS["fits"][w.fit]["programs"])),
    output:
        WORK / "fits/{fit}.nc",
    log:
        WORK / "logs/fit-{fit}.log",
    priority: 1
    threads: lambda w, attempt: PLAN.threads(JOBS["fits"][w.fit], workflow.resource_settings.cores, attempt)
    resources:
        mem_mb=lambda w, attempt: memory_mb(JOBS["fits"][w.fit], attempt),
        runtime=lambda w, attempt: minutes(JOBS["fits"][w.fit], attempt),
    params:
        label=PLAN.label,
    message:
        "Fitting {params.label}"
    shell:
        "{JOB} fit_model {WORK:q} {log:q} {wildcards.fit} {threads} {output:q}"

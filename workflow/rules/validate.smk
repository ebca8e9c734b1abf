rule run_batch:
    input:
        study=STUDY,
        programs=lambda w: ancient(PLAN.paths("programs", JOBS["batches"][w.batch]["programs"])),
        fits=lambda w: expand(rules.fit_model.output, fit=JOBS["batches"][w.batch]["sources"]),
    output:
        WORK / "batches/{batch}.pickle",
    log:
        WORK / "logs/batch-{batch}.log",
    resources:
        mem_mb=lambda w, attempt: memory_mb(JOBS["batches"][w.batch], attempt),
        runtime=lambda w, attempt: minutes(JOBS["batches"][w.batch], attempt),
    message:
        "Simulating and fitting replicates {wildcards.batch}"
    shell:
        "{JOB} run_batch {WORK:q} {log:q} {wildcards.batch} {output:q}"


rule summarise_validation:
    input:
        study=STUDY,
        batches=lambda w: expand(
            rules.run_batch.output, batch=JOBS["validations"][w.target]["batches"]
        ),
        fits=lambda w: expand(rules.fit_model.output, fit=JOBS["validations"][w.target]["sources"]),
    output:
        WORK / "validations/{target}-{key}.pickle",
    log:
        WORK / "logs/{target}-{key}.log",
    resources:
        mem_mb=lambda wildcards, attempt: 2000 * attempt,
        runtime=lambda wildcards, attempt: 30 * attempt,
    message:
        "Summarising {wildcards.target}"
    shell:
        "{JOB} summarise_validation {WORK:q} {log:q} {wildcards.target} {output:q}"

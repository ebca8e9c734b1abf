rule run_batch:
    input:
        programs=lambda w: ancient(PLAN.paths("programs", JOBS["batches"][w.batch]["programs"])),
        fits=lambda w: expand(rules.fit_model.output, fit=JOBS["batches"][w.batch]["sources"]),
    output:
        tables=WORK / "batches/{batch}.pickle",
    log:
        WORK / "logs/batch-{batch}.log",
    benchmark:
        WORK / "logs/batch-{batch}.tsv"
    resources:
        mem_mb=lambda w, attempt: memory_mb(JOBS["batches"][w.batch], attempt),
        runtime=lambda w, attempt: minutes(JOBS["batches"][w.batch], attempt),
    params:
        work=PLAN.for_job,
    message:
        "Simulating and fitting replicates {wildcards.batch}"
    script:
        job_script("run_batch")


rule summarise_validation:
    input:
        batches=lambda w: expand(
            rules.run_batch.output, batch=JOBS["validations"][w.target]["batches"]
        ),
        fits=lambda w: expand(rules.fit_model.output, fit=JOBS["validations"][w.target]["sources"]),
    output:
        tables=WORK / "validations/{target}-{key}.pickle",
    log:
        WORK / "logs/{target}-{key}.log",
    benchmark:
        WORK / "logs/{target}-{key}.tsv"
    resources:
        mem_mb=lambda wildcards, attempt: 2500 * attempt,
        runtime=lambda wildcards, attempt: 30 * attempt,
    params:
        work=PLAN.for_job,
    message:
        "Summarising {wildcards.target}"
    script:
        job_script("summarise_validation")

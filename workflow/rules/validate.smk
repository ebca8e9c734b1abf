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
        job=PLAN.job("run_batch"),
    message:
        "Simulating and fitting replicates {wildcards.batch}"
    script:
        SCRIPT

rule score_model:
    input:
        study=STUDY,
        fit=rules.fit_model.output,
    output:
        WORK / ("scores/{fit}-" + JOBS["score_code"] + ".pickle"),
    log:
        WORK / "logs/score-{fit}.log",
    group:
        "assess"
    resources:
        mem_mb=lambda w, attempt: memory_mb(JOBS["fits"][w.fit], attempt),
        runtime=lambda w, attempt: minutes(JOBS["fits"][w.fit], attempt),
    params:
        label=PLAN.label,
    message:
        "Scoring {params.label}"
    shell:
        "{JOB} score_model {WORK:q} {log:q} {wildcards.fit} {output:q}"


rule predict_choices:
    input:
        study=STUDY,
        fit=rules.fit_model.output,
    output:
        assessment=WORK / "predictions/{fit}-{version}.pickle",
        regressors=WORK / "regressors/{fit}-{version}.pickle",
    log:
        WORK / "logs/predict-{fit}-{version}.log",
    group:
        "assess"
    resources:
        mem_mb=lambda w, attempt: memory_mb(JOBS["fits"][w.fit], attempt),
        runtime=lambda w, attempt: (10 + JOBS["fits"][w.fit]["trials"] // 50_000) * attempt,
    params:
        label=PLAN.label,
    message:
        "Predicting from {params.label}"
    shell:
        "{JOB} predict_choices {WORK:q} {log:q} {wildcards.fit}-{wildcards.version} {output:q}"


rule find_optimum:
    input:
        study=STUDY,
        fits=lambda w: expand(rules.fit_model.output, fit=JOBS["optima"][w.key]["fits"].values()),
    output:
        WORK / "optima/{key}.pickle",
    log:
        WORK / "logs/optimum-{key}.log",
    resources:
        mem_mb=lambda wildcards, attempt: 2000 * attempt,
        runtime=lambda wildcards, attempt: 30 * attempt,
    message:
        "Searching for a model's optimal parameters"
    shell:
        "{JOB} find_optimum {WORK:q} {log:q} {wildcards.key} {output:q}"

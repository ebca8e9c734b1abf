rule score_model:
    input:
        fit=rules.fit_model.output,
    output:
        scores=WORK / ("scores/{fit}-" + JOBS["score_code"] + ".pickle"),
        scored=WORK / ("scored/{fit}-" + JOBS["score_code"] + ".nc"),
    log:
        WORK / "logs/score-{fit}.log",
    benchmark:
        WORK / "logs/score-{fit}.tsv"
    group:
        "assess"
    resources:
        mem_mb=lambda w, attempt: memory_mb(JOBS["fits"][w.fit], attempt),
        runtime=lambda w, attempt: minutes(JOBS["fits"][w.fit], attempt),
    params:
        job=PLAN.job("score_model"),
        label=PLAN.label,
    message:
        "Scoring {params.label}"
    script:
        SCRIPT


rule predict_choices:
    input:
        fit=rules.fit_model.output,
    output:
        assessment=WORK / "predictions/{fit}-{version}.pickle",
        regressors=WORK / "regressors/{fit}-{version}.pickle",
    log:
        WORK / "logs/predict-{fit}-{version}.log",
    benchmark:
        WORK / "logs/predict-{fit}-{version}.tsv"
    group:
        "assess"
    resources:
        mem_mb=lambda w, attempt: memory_mb(JOBS["fits"][w.fit], attempt),
        runtime=lambda w, attempt: (10 + JOBS["fits"][w.fit]["trials"] // 50_000) * attempt,
    params:
        job=PLAN.job("predict_choices"),
        label=PLAN.label,
    message:
        "Predicting from {params.label}"
    script:
        SCRIPT

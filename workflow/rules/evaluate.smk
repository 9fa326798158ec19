# Scores on withheld soundings, and the papers' experiments.


rule validate_model:
    input:
        list_streamed_files,
        survey=f"{WORK}/survey.h5",
    output:
        f"{MODEL}/predictions.parquet",
    log:
        f"{LOGS}/validate_{{model}}.log",
    benchmark:
        f"{TIMINGS}/validate_{{model}}.tsv"
    conda:
        get_environment("learn")
    threads: limit_model_threads(4)
    resources:
        mem_mb=scale_memory(2500),
        runtime=scale_runtime(90),
    params:
        options=get_model_options,
        validation=lambda wildcards: SITES[wildcards.site].validation.model_dump(
            exclude={"points_per_band"}
        ),
    script:
        "../scripts/validate_model.py"


rule score_models:
    input:
        predictions=list_predictions,
        depth=f"{STAGED}/depth.tif",
        quality=f"{STAGED}/quality.tif",
    output:
        f"{STAGED}/metrics.csv",
    log:
        f"{LOGS}/score_models.log",
    conda:
        get_environment("geo")
    threads: 1
    resources:
        mem_mb=scale_memory(1000),
        runtime=scale_runtime(10),
    params:
        settings=select_settings("validation", "seed"),
    script:
        "../scripts/score_models.py"


rule run_experiment:
    input:
        list_streamed_files,
        survey=f"{WORK}/survey.h5",
    output:
        f"{WORK}/experiments/{{study}}_{{repeat}}.parquet",
    log:
        f"{LOGS}/experiment_{{study}}_{{repeat}}.log",
    benchmark:
        f"{TIMINGS}/experiment_{{study}}_{{repeat}}.tsv"
    wildcard_constraints:
        repeat=r"\d+",
    conda:
        get_environment("learn")
    threads: 1
    resources:
        mem_mb=scale_memory(2500),
        runtime=scale_runtime(60),
    params:
        settings=select_settings("experiments", "model_settings", "seed", "device"),
        block_size=lambda wildcards: SITES[wildcards.site].validation.block_size,
    script:
        "../scripts/run_experiment.py"

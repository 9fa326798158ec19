# What a site's models share, and the fit that is mapped.


rule build_features:
    input:
        list_streamed_files,
        source=f"{WORK}/source.h5",
        depths=f"{STAGED}/soundings.parquet",
        check=f"{STAGED}/check.parquet",
    output:
        f"{WORK}/survey.h5",
    log:
        f"{LOGS}/build_features.log",
    benchmark:
        f"{TIMINGS}/build_features.tsv"
    conda:
        get_environment("learn")
    threads: 4
    resources:
        mem_mb=scale_memory(2000),
        runtime=scale_runtime(20),
    script:
        "../scripts/build_features.py"


rule fit_model:
    input:
        list_streamed_files,
        survey=f"{WORK}/survey.h5",
    output:
        model=f"{MODEL}/model.h5",
        diagnostics=f"{MODEL}/diagnostics.json",
    log:
        f"{LOGS}/fit_{{model}}.log",
    benchmark:
        f"{TIMINGS}/fit_{{model}}.tsv"
    conda:
        get_environment("learn")
    threads: limit_model_threads(3)
    resources:
        mem_mb=scale_memory(2000),
        runtime=scale_runtime(30),
    params:
        options=get_model_options,
    script:
        "../scripts/fit_model.py"

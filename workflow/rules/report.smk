# The pages.


rule write_report:
    input:
        list_source_files,
        survey=f"{WORK}/survey.h5",
        depth=f"{STAGED}/depth.tif",
        quality=f"{STAGED}/quality.tif",
        soundings=f"{STAGED}/soundings.parquet",
        metrics=f"{STAGED}/metrics.csv",
        predictions=list_predictions,
        diagnostics=lambda wildcards: f"{MODEL}/diagnostics.json".format(
            site=wildcards.site, model=SITES[wildcards.site].model
        ),
        descriptions=f"{WORK}/descriptions.json",
        checksums=f"{WORK}/checksums.json",
    output:
        f"{STAGED}/report.html",
    log:
        f"{LOGS}/write_report.log",
    benchmark:
        f"{TIMINGS}/write_report.tsv"
    conda:
        get_environment("geo")
    threads: 1
    resources:
        mem_mb=scale_memory(1500),
        runtime=scale_runtime(10),
    params:
        settings=select_settings(),
        notice=get_simulated_notice,
    script:
        "../scripts/write_report.py"


rule write_merged_report:
    input:
        depth=f"{STAGED}/depth.tif",
        source=f"{STAGED}/source.tif",
        quality=f"{STAGED}/quality.tif",
        metrics=f"{STAGED}/metrics.csv",
    output:
        f"{STAGED}/report.html",
    log:
        f"{LOGS}/write_merged_report.log",
    wildcard_constraints:
        site=MERGED_SITES,
    conda:
        get_environment("geo")
    threads: 1
    resources:
        mem_mb=scale_memory(1000),
        runtime=scale_runtime(10),
    params:
        settings=select_settings(),
        notice=get_simulated_notice,
    script:
        "../scripts/write_merged_report.py"


rule write_experiments:
    input:
        list_streamed_files,
        survey=f"{WORK}/survey.h5",
        runs=list_experiment_runs,
        maps=list_experiment_maps,
    output:
        page=report(
            f"{STAGED}/experiments.html", caption="../captions/experiments.rst", category="{site}"
        ),
        table=f"{STAGED}/experiments.csv",
    log:
        f"{LOGS}/write_experiments.log",
    conda:
        get_environment("geo")
    threads: 1
    resources:
        mem_mb=scale_memory(1500),
        runtime=scale_runtime(10),
    params:
        notice=get_simulated_notice,
    script:
        "../scripts/write_experiments.py"

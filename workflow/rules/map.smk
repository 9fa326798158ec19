# Predict, gather, merge and export maps.


rule map_tile:
    input:
        list_streamed_files,
        survey=f"{WORK}/survey.h5",
        model=f"{MODEL}/model.h5",
    output:
        depth=temp(f"{MODEL}/depth_{{tile}}_of_{{tiles}}.tif"),
        quality=temp(f"{MODEL}/quality_{{tile}}_of_{{tiles}}.tif"),
    log:
        f"{LOGS}/map_{{model}}_{{tile}}_of_{{tiles}}.log",
    benchmark:
        f"{TIMINGS}/map_{{model}}_{{tile}}_of_{{tiles}}.tsv"
    conda:
        get_environment("learn")
    threads: 4
    resources:
        mem_mb=scale_memory(4000),
        runtime=scale_runtime(60),
    script:
        "../scripts/map_tile.py"


rule gather_map:
    input:
        depth=select_tiles("depth"),
        quality=select_tiles("quality"),
    output:
        depth=f"{STAGED}/depth.tif",
        quality=f"{STAGED}/quality.tif",
    log:
        f"{LOGS}/gather_map.log",
    benchmark:
        f"{TIMINGS}/gather_map.tsv"
    conda:
        get_environment("geo")
    threads: 2
    resources:
        mem_mb=scale_memory(1000),
        runtime=scale_runtime(30),
    params:
        tags=get_map_tags,
    script:
        "../scripts/gather_map.py"


use rule gather_map as gather_model_map with:
    output:
        depth=f"{STAGED}/models/{{model}}/depth.tif",
        quality=f"{STAGED}/models/{{model}}/quality.tif",
    log:
        f"{LOGS}/gather_{{model}}.log",
    benchmark:
        f"{TIMINGS}/gather_{{model}}.tsv"


rule map_water:
    input:
        list_source_files,
        recorded=f"{WORK}/checksums.json",
    output:
        f"{STAGED}/{{product}}.tif",
    log:
        f"{LOGS}/map_{{product}}.log",
    benchmark:
        f"{TIMINGS}/map_{{product}}.tsv"
    wildcard_constraints:
        product="rrs|water_quality",
    conda:
        get_environment("geo")
    threads: 4
    resources:
        mem_mb=scale_memory(1500),
        runtime=scale_runtime(30),
    params:
        state=get_source_state,
        tags=get_simulated_tag,
    script:
        "../scripts/map_water.py"


rule pool_sites:
    input:
        soundings=select_member_files(f"{STAGED}/soundings.parquet"),
        metrics=select_member_files(f"{STAGED}/metrics.csv"),
        recorded=f"{WORK}/checksums.json",
    output:
        soundings=f"{STAGED}/soundings.parquet",
        metrics=f"{STAGED}/metrics.csv",
    log:
        f"{LOGS}/pool_sites.log",
    wildcard_constraints:
        site=MERGED_SITES,
    conda:
        get_environment("geo")
    threads: 1
    resources:
        mem_mb=scale_memory(2000),
        runtime=scale_runtime(10),
    params:
        settings=select_settings("sites", "offsets"),
        tags=get_simulated_tag,
    script:
        "../scripts/pool_sites.py"


rule merge_sites:
    input:
        depth=select_member_files(f"{STAGED}/depth.tif"),
        quality=select_member_files(f"{STAGED}/quality.tif"),
        soundings=f"{STAGED}/soundings.parquet",
    output:
        depth=f"{STAGED}/depth.tif",
        quality=f"{STAGED}/quality.tif",
        source=f"{STAGED}/source.tif",
    log:
        f"{LOGS}/merge_sites.log",
    benchmark:
        f"{TIMINGS}/merge_sites.tsv"
    wildcard_constraints:
        site=MERGED_SITES,
    conda:
        get_environment("geo")
    threads: 2
    resources:
        mem_mb=scale_memory(6000),
        runtime=scale_runtime(30),
    params:
        settings=select_settings(),
        tags=get_map_tags,
    script:
        "../scripts/merge_sites.py"


rule export_map:
    input:
        f"{STAGED}/depth.tif",
    output:
        f"{STAGED}/depth.{{format}}",
    log:
        f"{LOGS}/export_{{format}}.log",
    wildcard_constraints:
        site=ALL_SITES,
        format="nc|bag",
    conda:
        get_environment("geo")
    threads: 1
    resources:
        mem_mb=scale_memory(1000),
        runtime=scale_runtime(30),
    script:
        "../scripts/export_map.py"

# Fetch, read, check and screen the inputs.


rule download_input:
    """Local, as cluster nodes are often offline. A cached file survives a rerun or a failure."""
    output:
        update("resources/downloads/{digest}/{name}"),
    log:
        "resources/logs/download_{digest}_{name}.log",
    wildcard_constraints:
        name=r"[^/]+(?<!\.d)",
    localrule: True
    conda:
        get_environment("geo")
    threads: 1
    resources:
        mem_mb=scale_memory(300),
        runtime=scale_runtime(600),
    script:
        "../scripts/download_input.py"


use rule download_input as download_unnamed_input with:
    output:
        update(directory("resources/downloads/{digest}/{name}")),
    wildcard_constraints:
        name=r"[^/]+\.d",


rule simulate_example:
    output:
        directory(EXAMPLE_DIRECTORY),
    log:
        "resources/logs/simulate_example.log",
    localrule: True
    conda:
        get_environment("geo")
    threads: 1
    resources:
        mem_mb=scale_memory(600),
        runtime=scale_runtime(10),
    params:
        code=compute_package_digest(),
    script:
        "../scripts/simulate_example.py"


rule prepare_inputs:
    """Runs first, and does all that `leadline check` does. Screening comes before any split."""
    input:
        list_input_files,
    output:
        descriptions=f"{WORK}/descriptions.json",
        source=f"{WORK}/source.h5",
        depths=f"{STAGED}/soundings.parquet",
        check=f"{STAGED}/check.parquet",
    log:
        f"{LOGS}/prepare_inputs.log",
    benchmark:
        f"{TIMINGS}/prepare_inputs.tsv"
    priority: 10
    conda:
        get_environment("geo")
    threads: 2
    resources:
        mem_mb=scale_memory(2000),
        runtime=scale_runtime(60),
    params:
        state=get_input_state,
        tags=get_simulated_tag,
    script:
        "../scripts/prepare_inputs.py"


rule record_inputs:
    input:
        list_input_files,
    output:
        f"{WORK}/checksums.json",
    log:
        f"{LOGS}/record_inputs.log",
    wildcard_constraints:
        site=ALL_SITES,
    conda:
        get_environment("geo")
    threads: 1
    resources:
        mem_mb=scale_memory(300),
        runtime=scale_runtime(20),
    params:
        digest=lambda wildcards: PLAN.compute_input_digest(wildcards.site),
    script:
        "../scripts/record_inputs.py"

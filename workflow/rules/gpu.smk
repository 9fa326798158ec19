# The rules that train or apply networks, for sites with `device: cuda`. On one machine, gpu_turns
# makes their jobs take turns. On a cluster, the scheduler allocates the GPUs.

GPU_SITES = match_any(PLAN.list_gpu_sites())
GPU_MODELS = match_any(
    sorted({name for entries in MODELS.values() for name in entries if entries[name].uses_gpu})
)


use rule fit_model as fit_model_gpu with:
    wildcard_constraints:
        site=GPU_SITES,
        model=GPU_MODELS,
    conda:
        get_environment("learn-cuda")
    resources:
        mem_mb=scale_memory(4000),
        runtime=scale_runtime(30),
        gpu=1,
        gpu_turns=lambda wildcards: int(workflow.local_exec),


ruleorder: fit_model_gpu > fit_model


use rule validate_model as validate_model_gpu with:
    wildcard_constraints:
        site=GPU_SITES,
        model=GPU_MODELS,
    conda:
        get_environment("learn-cuda")
    resources:
        mem_mb=scale_memory(4000),
        runtime=scale_runtime(90),
        gpu=1,
        gpu_turns=lambda wildcards: int(workflow.local_exec),


ruleorder: validate_model_gpu > validate_model


use rule map_tile as map_tile_gpu with:
    wildcard_constraints:
        site=GPU_SITES,
        model=GPU_MODELS,
    conda:
        get_environment("learn-cuda")
    resources:
        mem_mb=scale_memory(4000),
        runtime=scale_runtime(60),
        gpu=1,
        gpu_turns=lambda wildcards: int(workflow.local_exec),


ruleorder: map_tile_gpu > map_tile


use rule run_experiment as run_experiment_gpu with:
    wildcard_constraints:
        site=GPU_SITES,
        study="fields|density_contrast",
        repeat=r"\d+",
    conda:
        get_environment("learn-cuda")
    resources:
        mem_mb=scale_memory(4000),
        runtime=scale_runtime(60),
        gpu=1,
        gpu_turns=lambda wildcards: int(workflow.local_exec),


ruleorder: run_experiment_gpu > run_experiment

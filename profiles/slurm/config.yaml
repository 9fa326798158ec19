# snakemake --profile profiles/slurm
# Edit the account and the two partitions. Memory and runtime are set by each rule.
default-resources:
  # slurm_account: my-account
  slurm_partition: cpu
set-resources:
  fit_model_gpu: &on-gpu
    slurm_partition: gpu
  validate_model_gpu: *on-gpu
  map_tile_gpu: *on-gpu
  run_experiment_gpu: *on-gpu

executor: slurm
jobs: 100
retries: 2   # each asks for more memory and time
keep-going: true
latency-wait: 30

# A site's short last steps share one job.
groups:
  - gather_map=finish
  - score_models=finish
  - write_report=finish
  - pool_sites=merge
  - merge_sites=merge
  - write_merged_report=merge

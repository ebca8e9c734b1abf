# snakemake --profile profiles/slurm
# Threads, memory and time come from the rules, which scale them with the data and on each retry.
executor: slurm
jobs: 100
cores: 4  # the most that one job asks for: a fit's four chains, or four small jobs together
retries: 2
latency-wait: 60
group-components: [assess=4]
# Name yours here if the cluster has no defaults:
# default-resources:
#   slurm_account: my_account
#   slurm_partition: my_partition

# A planned study with no data: snakemake --cores 2 power --configfile config/examples/power.yaml
results: results/power

task: {trials: 80, reversals_after: 40, first_correct: first_choice}
models: [cu]
sampling: {draws: 500}

power:
  model: cu
  # The typically developing children of Crawley et al. (2020), and the paper's difference in η.
  population:
    eta: {mean: 0.193, sd: 0.087}
    beta: {mean: 1.202, sd: 0.892}
    alpha: {mean: -0.042, sd: 0.153}
  effect: {eta: 0.065}
  participants: [30, [20, 40]]
  replicates: 20
  null_replicates: 100

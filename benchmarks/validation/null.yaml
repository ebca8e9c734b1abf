# SIMULATED studies, 200 of them with no difference between the groups.
results: results/validation/null
task: {trials: 40, reversals_after: 20, first_correct: first_choice}
models: [cu]
sampling: {draws: 500}
power:
  model: cu
  # The typically developing children of Crawley et al. (2020).
  population:
    eta: {mean: 0.193, sd: 0.087}
    beta: {mean: 1.202, sd: 0.892}
    alpha: {mean: -0.042, sd: 0.153}
  effect: {eta: 0.2}
  participants: [20, [10, 40]]
  replicates: 5
  null_replicates: 100

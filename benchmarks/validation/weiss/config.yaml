results: results/validation/weiss
simulated: true
data: {trials: benchmarks/validation/weiss/simulated_trials.csv}
task:
  trials: 240
  win_probability: 0.75
  criterion: {block_trials: [6, 10], correct_in_a_row: 3, max_reversals: 12}
sampling: {draws: 500}
models:
  - {name: hgf, parameters: {alpha: {fixed: 0}}}
  - {name: cu, parameters: {alpha: {fixed: 0}}}
recovery: {replicates: 10}

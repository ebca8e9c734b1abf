# A SIMULATED group like the children of Weiss et al. (2021), in one condition.
seed: 1
task:
  trials: 240
  win_probability: 0.75
  criterion: {block_trials: [6, 10], correct_in_a_row: 3, max_reversals: 12}
groups:
  - labels: {group: children}
    size: 28
    model: {name: hgf, parameters: {alpha: {fixed: 0}}}
    parameters:
      omega: {mean: -2.29, sd: 0.5}
      beta: {mean: 5.9, sd: 3}

# The analyses of Weiss et al. (2021), on a SIMULATED cohort of the same design.
results: results/weiss2021
simulated: true

data:
  trials: data/weiss2021/simulated_trials.csv
  participants: data/weiss2021/simulated_participants.csv
  columns: {condition: condition}
  condition_levels: {condition: [social, individual, control]}

task:
  trials: 240
  win_probability: 0.75
  criterion: {block_trials: [6, 10], correct_in_a_row: 3, max_reversals: 12}

groups:
  by: [age_group]
  contrast: {age_group: [children, adolescents]}

# The paper's models have no bias.
models:
  - name: hgf
    parameters: &no_bias {alpha: {fixed: 0}}
  - name: hgf_theta
    parameters: *no_bias
  - name: anti-correlated RW  # the paper's β is twice this one's
    base: cu
    parameters: *no_bias

sampling: {draws: 500}  # the HGF is slow, and chains are extended where that is too few

model_selection: true
regressors: true
replication_tests: true

mixed_models:
  measures: [error_rate, errors_before_switch, regressive_errors]
  order: order
  measure_files:
    - {file: data/weiss2021/simulated_ratings.csv, measures: [rating], within: [condition]}

correlations:
  scales: [srs_rrb]
  measures: [error_rate, errors_before_switch, regressive_errors]

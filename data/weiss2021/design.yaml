# A SIMULATED cohort with the design of Weiss et al. (2021). The paper's published omega values are
# log|omega|; the means here are -exp of its Table 2. That plants a group effect and, in children,
# a condition effect. The SDs, the correlations and the ratings are invented.
# Regenerate the files beside this one with: flexfit simulate data/weiss2021/design.yaml
seed: 1
task:
  trials: 240
  win_probability: 0.75
  criterion: {block_trials: [6, 10], correct_in_a_row: 3, max_reversals: 12}
conditions: [social, individual, control]
condition_correlation: 0.7
ratings:
  social: {mean: 7, sd: 1.4, min: 0, max: 10}
  individual: {mean: 7, sd: 1.4, min: 0, max: 10}
  control: {mean: 7, sd: 1.4, min: 0, max: 10}
groups:
  - labels: {age_group: children}
    size: 28
    model: &hgf {name: hgf, parameters: {alpha: {fixed: 0}}}
    parameters:
      omega: {mean: -2.29, sd: 0.5, by_condition: {social: -1.60, control: -2.75}}
      beta: &beta {mean: 5.9, sd: 3}
    scores: &scores
      srs_rrb: {mean: 3, sd: 2.5, min: 0, correlates: {beta: 0.32}}
  - labels: {age_group: adolescents}
    size: 25
    model: *hgf
    parameters:
      omega: {mean: -1.79, sd: 0.35, by_condition: {control: -1.40}}
      beta: *beta
    scores: *scores

# SIMULATED children and adolescents, with the means and SDs of Table 2 in Crawley et al. (2020).
# Regenerate the files beside this one with: flexfit simulate data/example/design.yaml
seed: 1
task:
  trials: 80
  reversals_after: 40
  first_correct: first_choice
  # The paper's fixed 80:20 sequence is not public. This one is invented.
  misleading_trials: [3, 9, 14, 18, 25, 29, 34, 38, 44, 49, 53, 58, 65, 69, 73, 78]
groups:
  - labels: {diagnosis: ASD, age_group: children}
    size: 30
    model: cu
    parameters:
      eta: {mean: 0.258, sd: 0.126}
      beta: {mean: 0.979, sd: 0.783}
      alpha: {mean: -0.014, sd: 0.319}
  - labels: {diagnosis: TD, age_group: children}
    size: 30
    model: cu
    parameters:
      eta: {mean: 0.193, sd: 0.087}
      beta: {mean: 1.202, sd: 0.892}
      alpha: {mean: -0.042, sd: 0.153}
  - labels: {diagnosis: ASD, age_group: adolescents}
    size: 30
    model: rp
    parameters:
      eta_rew: {mean: 0.368, sd: 0.169}
      eta_pun: {mean: 0.336, sd: 0.098}
      beta: {mean: 1.494, sd: 0.897}
      alpha: {mean: -0.032, sd: 0.255}
  - labels: {diagnosis: TD, age_group: adolescents}
    size: 30
    model: rp
    parameters:
      eta_rew: {mean: 0.443, sd: 0.223}
      eta_pun: {mean: 0.311, sd: 0.116}
      beta: {mean: 2.535, sd: 1.108}
      alpha: {mean: -0.031, sd: 0.161}

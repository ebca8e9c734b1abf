# A SIMULATED group with the TD adolescents' parameters in Table 2 of Crawley et al. (2020).
seed: 1
task:
  trials: 80
  reversals_after: 40
  first_correct: first_choice
  # The paper's fixed 80:20 sequence is not public. This one is invented.
  misleading_trials: [3, 9, 14, 18, 25, 29, 34, 38, 44, 49, 53, 58, 65, 69, 73, 78]
groups:
  - labels: {group: adolescents}
    size: 100
    model: rp
    parameters:
      eta_rew: {mean: 0.443, sd: 0.223}
      eta_pun: {mean: 0.311, sd: 0.116}
      beta: {mean: 2.535, sd: 1.108}
      alpha: {mean: -0.031, sd: 0.161}

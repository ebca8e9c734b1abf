# A SIMULATED group with the ASD adults' parameters in Table 2 of Crawley et al. (2020).
seed: 1
task:
  trials: 80
  reversals_after: 40
  first_correct: first_choice
  # The paper's fixed 80:20 sequence is not public. This one is invented.
  misleading_trials: [3, 9, 14, 18, 25, 29, 34, 38, 44, 49, 53, 58, 65, 69, 73, 78]
groups:
  - labels: {group: adults}
    size: 100
    model: ewa
    parameters:
      phi: {mean: 0.521, sd: 0.185}
      rho: {mean: 0.379, sd: 0.268}
      beta: {mean: 1.231, sd: 0.742}
      alpha: {mean: -0.052, sd: 0.308}

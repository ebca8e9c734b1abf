# SIMULATED patients and controls, with one PLANTED effect: patients learn less from losses.
# Their mean eta_pun is 0.2 and that of controls 0.5. In all else the groups are the same.
# Regenerate the files beside this one with: flexfit simulate data/example/design.yaml
seed: 1
task:
  trials: 120
  win_probability: 0.8
  reversals_after: [30, 60, 90]
groups:
  - labels: {diagnosis: patients}
    size: 30
    model: rp
    parameters:
      eta_pun: {mean: 0.2, sd: 0.1}
      eta_rew: {mean: 0.6, sd: 0.15}
      beta: {mean: 2, sd: 0.6}
      alpha: {mean: 0, sd: 0.1}
  - labels: {diagnosis: controls}
    size: 30
    model: rp
    parameters:
      eta_pun: {mean: 0.5, sd: 0.15}
      eta_rew: {mean: 0.6, sd: 0.15}
      beta: {mean: 2, sd: 0.6}
      alpha: {mean: 0, sd: 0.1}

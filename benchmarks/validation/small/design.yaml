# A SIMULATED group, small so that 360 fits are quick. Calibration takes only its size and task.
seed: 1
task: {trials: 20, reversals_after: [7, 14]}
groups:
  - labels: {group: small}
    size: 10
    model: cu
    parameters:
      eta: {mean: 0.4, sd: 0.15}
      beta: {mean: 1.5, sd: 0.8}
      alpha: {mean: 0, sd: 0.15}

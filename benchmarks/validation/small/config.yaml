results: results/validation/small
simulated: true
data: {trials: benchmarks/validation/small/simulated_trials.csv}
task: {trials: 24, reversals_after: [8, 16]}
sampling: {draws: 500}
models:
  - rw
  - cu
  - rp
  - ewa
  - hgf
  - hgf_theta
  - {name: wrong likelihood, base: rw}
calibration:
  replicates: 200
  generate_from: {wrong likelihood: cu}

results: results/validation/small
simulated: true
data: {trials: benchmarks/validation/small/simulated_trials.csv}
task: {trials: 20, reversals_after: [7, 14]}
sampling: {draws: 500}
models: [rw, cu, rp, ewa, hgf, hgf_theta]
calibration: {replicates: 60}

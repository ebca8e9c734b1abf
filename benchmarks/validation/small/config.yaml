results: results/validation/small
simulated: true
data: {trials: benchmarks/validation/small/simulated_trials.csv}
task: {trials: 20, reversals_after: [7, 14]}
# Two rounds, since the few populations that need tiny steps would take most of the time.
sampling: {draws: 500, max_rounds: 2}
models: [rw, cu, rp, ewa, hgf, hgf_theta]
calibration: {replicates: 200}

results: results/validation/crawley
simulated: true
data: {trials: benchmarks/validation/crawley/simulated_trials.csv}
task:
  trials: 80
  reversals_after: 40
  first_correct: first_choice
  misleading_trials: [3, 9, 14, 18, 25, 29, 34, 38, 44, 49, 53, 58, 65, 69, 73, 78]
sampling: {draws: 500}
models: [rw, cu, rp, ewa]
recovery: {replicates: 10}

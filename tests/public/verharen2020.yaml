# Verharen et al. 2020 (GitHub jeroenphv/ReversalLearning). Rats, each twice under each drug.
data:
  trials: data/verharen2020/trials.csv
  columns: {condition: drug, run: measurement}
  options: [1, 2]
  outcomes: {win: 1, loss: 0}
groups:
  by: [region]
task:
  trials: 497
  criterion: {correct_in_a_row: 8, block_trials: [1, 1], max_reversals: null}

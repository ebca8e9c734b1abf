# Dezfouli et al. 2019 (GitHub adezfouli/rnn_beh). Its `trial` column counts games, not presses.
data:
  trials: data/dezfouli2019/choices_diagno.csv.zip
  columns: {participant: ID, choice: key, outcome: reward, run: [block, trial], trial: null}
  options: [R1, R2]
  outcomes: {win: 1, loss: 0}
groups:
  by: [diag]
  contrast: {diag: [Bipolar, Depression, Healthy]}

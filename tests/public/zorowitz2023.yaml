# Zorowitz et al. 2023 (GitHub nivlab/sciops). Three options; `block` only counts reversals.
data:
  trials: data/zorowitz2023/data.csv
  participants: data/zorowitz2023/participants.csv
  columns: {participant: subject, correct_option: correct}
  options: [0, 1, 2]
  exclude_if: {missing: attention}
groups:
  by: [attention]

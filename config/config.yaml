# The quick example: a SIMULATED cohort with a planted effect. Patients' learning rate after a loss
# is 0.3 lower than controls'. For your own cohort, change `data` and `groups`.
# README.md beside this file explains every key. Paths start from the folder that you run in.
results: results
simulated: true  # remove this for real data
seed: 1

data:
  # One table, a glob, or a pattern such as study/{participant}/beh/*_events.tsv
  trials: data/example/simulated_trials.csv
  participants: data/example/simulated_participants.csv  # optional
  columns:  # role: your column
    participant: participant
    choice: choice
    outcome: outcome
    correct_option: correct_option  # optional; without it, accuracy is left out
  options: [1, 2]  # how options A and B are written
  outcomes: {win: 1, loss: 0}  # how feedback is written

groups:
  by: [diagnosis]  # one fit for each level, or for each combination of several columns
  contrast: {diagnosis: [patients, controls]}  # first minus second

models: [rw, cu, rp, ewa]

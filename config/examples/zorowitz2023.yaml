# Real data: an online task with three options (Zorowitz, Solis, Niv and Bennett 2023; MIT licence).
# Do people who fail a survey's attention checks learn differently?
# The trials and surveys are at https://github.com/nivlab/sciops. Put its table of trials in
# data/zorowitz2023/data.csv. Beside it, make participants.csv from the survey tables, with the
# columns `subject` and `attention` (attentive if they passed the checks, or else inattentive).
# Then: ./run snakemake --cores 2 --configfile config/examples/zorowitz2023.yaml
results: results/zorowitz2023

data:
  trials: data/zorowitz2023/data.csv
  participants: data/zorowitz2023/participants.csv
  columns: {participant: subject, correct_option: correct}  # `block` only counts reversals
  options: [0, 1, 2]
  exclude_if: {missing: attention}

groups:
  by: [attention]
  contrast: {attention: [inattentive, attentive]}

models:
  - name: rw
    parameters: &wider {beta: {range: [0, 10]}}
  - name: rp
    parameters: *wider

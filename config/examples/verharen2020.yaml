# Real data: rats in which one of two brain regions was inactivated (BM) or given saline, twice each
# (Verharen et al. 2020, Psychopharmacology). The authors state no licence.
# The MED-PC files are at https://github.com/jeroenphv/ReversalLearning. Convert them to one table,
# data/verharen2020/trials.csv, with a row for each trial and the columns participant, region, drug,
# measurement, trial, choice (1 or 2), outcome (1 or 0) and correct_option.
# Then: ./run snakemake --cores 2 --configfile config/examples/verharen2020.yaml
# It takes about an hour of CPU time, nearly all for rw+forgetting, whose posterior has two modes.
results: results/verharen2020

data:
  trials: data/verharen2020/trials.csv
  columns: {condition: drug, run: measurement}
  options: [1, 2]
  outcomes: {win: 1, loss: 0}
  condition_levels: {drug: [BM, Sal]}

task:
  trials: 497
  win_probability: 0.8
  criterion: {correct_in_a_row: 8, block_trials: [1, 1], max_reversals: null}

groups:
  by: [region]

models: [rp+stickiness, rp, pearce_hall, rw+forgetting]

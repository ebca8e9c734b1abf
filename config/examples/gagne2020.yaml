# Real data: stable and volatile blocks with rewards of varying size (Gagne, Zika, Dayan and Bishop
# 2020, eLife 9:e61387, the reward task of experiment 1; MIT licence). Does the learning rate follow
# volatility, and does that depend on the general symptom factor g? The paper's own model is larger.
# Copy the folder data_raw_exp1 and bifactor.csv from https://github.com/fangzefunny/policy-analysis
# into data/gagne2020.
# Then: ./run snakemake --cores 2 --configfile config/examples/gagne2020.yaml
results: results/gagne2020

data:
  trials: data/gagne2020/data_raw_exp1/behavioral_trial_table_{participant}_rew_modelready.csv
  participants: data/gagne2020/bifactor.csv
  columns: {rewarded_option: green_outcome, condition: block}
  options: [1, 0]  # green and blue
  carry_over: [block]
  inputs:
    magnitude: [green_mag, blue_mag]
  exclude:
    cb2: &authors left out by the authors
    cb7: *authors
    cb14: *authors
    cb22: *authors
    cb53: *authors
    cb66: *authors
    cb83: *authors
    cb88: *authors
    cb200: *authors

covariates: [g]

models:
  - name: magnitude  # only the learning rate varies by block
    parameters: &shared {weight: {by: []}, beta: {by: []}, alpha: {fixed: 0}}
  - name: one learning rate
    base: magnitude
    parameters: {<<: *shared, eta: {by: []}}

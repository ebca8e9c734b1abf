# Gagne et al. 2020, experiment 1 (GitHub fangzefunny/policy-analysis). The reward task.
data:
  trials: data/gagne2020/data_raw_exp1/behavioral_trial_table_{participant}_rew_modelready.csv
  participants: data/gagne2020/bifactor.csv
  columns: {rewarded_option: green_outcome, condition: block}
  options: [1, 0] # green, blue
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

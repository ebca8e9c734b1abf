label: HMM
title: hidden Markov
citation: Hampton et al. 2006
parameters:
  reliability: {symbol: q, meaning: believed chance that the good option wins, range: [0.5, 1]}
  hazard: {symbol: h, meaning: believed chance of a reversal on each trial, range: [0, 0.5]}
  beta: {range: [0, 20]}
state: {b: 1 / K}   # the belief that this option is the good one
value: b
update: |
  fits = chosen == (outcome > 0)   # the outcome speaks for this option
  joint = b * (reliability if fits else 1 - reliability)
  b = joint / sum(joint)   # Bayes' rule
  b = (1 - hazard) * b + hazard * (1 - b) / (K - 1)   # the task may have reversed
optimise: [reliability, hazard]
regressors:
  at_choice: {belief: b}
  at_feedback:
    surprise: -log(sum(joint))
    belief_change: sum(chosen * (b - value))

label: HMM
title: hidden Markov
citation: Hampton et al. 2006
advice: >-
  Choose it where people may know that one option is good until it reverses, and so switch
  abruptly. A low q with a high β predicts much the same as the reverse, so check recovery before
  you interpret either.
parameters:
  reliability: {symbol: q, meaning: believed chance that the good option wins, range: [0.5, 1],
                explanation: how far one outcome is trusted}
  hazard: {symbol: h, meaning: believed chance of a reversal on each trial, range: [0, 0.5],
           explanation: how readily a reversal is expected}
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

label: Magnitude
title: additive chance and magnitude
citation: Gagne et al. 2020
advice: >-
  Choose it where each trial shows the rewards on offer. Scale those to lie between 0 and 1, as
  the chance of winning does.
parameters:
  eta: {symbol: η, meaning: learning rate, range: [0, 1],
        explanation: how far one outcome moves a value}
  weight: {symbol: w, meaning: weight of the chance of winning against the reward on offer, range: [0, 1],
           explanation: how much likely wins count against large ones}
  beta: {range: [0, 30]}
inputs: [magnitude]
state: {p: 0.5}   # the chance that this option pays
learnt: p
value: weight * p + (1 - weight) * magnitude
update: |
  error = paid - p
  p += eta * error
optimise: [eta]
regressors:
  at_choice: {belief: p}
  at_feedback:
    prediction_error: sum(chosen * error)
    learning_rate: eta

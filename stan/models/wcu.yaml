label: WCU
title: weighted counterfactual update
citation: Reiter et al. 2016
advice: >-
  Choose it to measure how much people infer about the options that they did not choose. It is
  `rw` at w = 0 and `cu` at w = 1.
parameters:
  eta: {symbol: η, meaning: learning rate, range: [0, 1],
        explanation: how far one outcome moves a value}
  counterfactual: {symbol: w, meaning: weight of learning about unchosen options, range: [0, 1],
                   explanation: how much an outcome is taken to say about the other options}
state: {V: 0}
value: V
update: |
  if chosen:
      V += eta * (outcome - V)
  else:
      V += counterfactual * eta * (-outcome - V)
optimise: [eta, counterfactual]
regressors:
  at_choice: {value: V}
  at_feedback:
    prediction_error: sum(chosen * (outcome - value))
    learning_rate: eta

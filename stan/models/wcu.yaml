label: WCU
title: weighted counterfactual update
citation: Reiter et al. 2016
parameters:
  eta: {symbol: η, meaning: learning rate, range: [0, 1]}
  counterfactual: {symbol: w, meaning: weight of learning about unchosen options, range: [0, 1]}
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

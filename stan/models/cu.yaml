label: CU
title: counterfactual update
citation: Crawley et al. 2020
parameters:
  eta: {symbol: η, meaning: learning rate, range: [0, 1]}
state: {V: 0}
value: V
update: |
  if chosen:
      V += eta * (outcome - V)    # eq. 1
  else:
      V += eta * (-outcome - V)   # eq. 2
optimise: [eta]
regressors:
  at_choice: {value: V}
  at_feedback:
    prediction_error: sum(chosen * (outcome - value))
    learning_rate: eta

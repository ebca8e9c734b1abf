label: CU
title: counterfactual update
citation: Crawley et al. 2020
advice: >-
  Choose it where a loss on one option means that another would have won, and people may know
  that.
parameters:
  eta: {symbol: η, meaning: learning rate, range: [0, 1],
        explanation: how far one outcome moves a value}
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

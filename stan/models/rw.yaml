label: RW
title: Rescorla-Wagner
citation: Rescorla and Wagner 1972
advice: >-
  Choose it as the simplest baseline: only the chosen option is learnt about, at one rate.
parameters:
  eta: {symbol: η, meaning: learning rate, range: [0, 1],
        explanation: how far one outcome moves a value}
state: {V: 0}
value: V
update: |
  if chosen:
      V += eta * (outcome - V)
optimise: [eta]
regressors:
  at_choice: {value: V}
  at_feedback:
    prediction_error: sum(chosen * (outcome - value))
    learning_rate: eta

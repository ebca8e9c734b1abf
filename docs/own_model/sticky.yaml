label: Sticky RW
title: Rescorla-Wagner with stickiness
parameters:
  eta: {symbol: η, meaning: learning rate, range: [0, 1]}
  kappa: {symbol: κ, meaning: stickiness, range: [-1, 1]}
state: {V: 0, last: 0}
value: V + kappa * last
update: |
  error = outcome - V
  if chosen:
      V += eta * error
  last = chosen
optimise: [eta]
regressors:
  at_choice: {value: V}
  at_feedback: {prediction_error: sum(chosen * error), learning_rate: eta}

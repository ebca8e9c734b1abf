label: Sticky RW
title: Rescorla-Wagner with stickiness
parameters:
  eta: {symbol: η, meaning: learning rate, range: [0, 1]}
  kappa: {symbol: κ, meaning: stickiness, range: [-1, 1]}
optimise: [eta]
regressors:
  at_choice: {value_a: value_a, value_b: value_b}
  at_feedback: {prediction_error: error, learning_rate: eta}

label: CU
title: counterfactual update
citation: Crawley et al. 2020
parameters:
  eta: {symbol: η, meaning: learning rate, range: [0, 1]}
optimise: [eta]
regressors:
  at_choice: {value_a: preference / 2, value_b: -preference / 2}
  at_feedback: {prediction_error: "choice[t] .* error / 2", learning_rate: eta}

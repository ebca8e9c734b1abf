label: R-P
title: reward-punishment
citation: den Ouden et al. 2013
parameters:
  eta_rew: {symbol: η rew, meaning: learning rate after wins, range: [0, 1]}
  eta_pun: {symbol: η pun, meaning: learning rate after losses, range: [0, 1]}
derived:
  eta_difference:
    symbol: η rew − η pun
    meaning: learning rate after wins minus that after losses
    formula: eta_rew - eta_pun
feedback_pair: [eta_rew, eta_pun]
optimise: [eta_rew, eta_pun]
regressors:
  at_choice: {value_a: value_a, value_b: value_b}
  at_feedback: {prediction_error: error, learning_rate: eta}

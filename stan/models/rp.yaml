label: R-P
title: reward-punishment
citation: den Ouden et al. 2013
parameters:
  eta_rew: {symbol: η rew, meaning: learning rate after wins, range: [0, 1]}
  eta_pun: {symbol: η pun, meaning: learning rate after losses, range: [0, 1]}
state: {V: 0}
value: V
update: |
  eta = eta_rew if outcome > 0 else eta_pun
  if chosen:
      V += eta * (outcome - V)   # eq. 3 of Crawley et al. 2020
derived:
  eta_difference:
    symbol: η rew − η pun
    meaning: learning rate after wins minus that after losses
    formula: eta_rew - eta_pun
feedback_pair: [eta_rew, eta_pun]
optimise: [eta_rew, eta_pun]
regressors:
  at_choice: {value: V}
  at_feedback:
    prediction_error: sum(chosen * (outcome - value))
    learning_rate: eta

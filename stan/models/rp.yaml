label: R-P
title: reward-punishment
citation: den Ouden et al. 2013
advice: >-
  Choose it to ask whether wins and losses teach at different rates.
parameters:
  eta_rew: {symbol: η rew, meaning: learning rate after wins, range: [0, 1],
            explanation: how far one win moves a value}
  eta_pun: {symbol: η pun, meaning: learning rate after losses, range: [0, 1],
            explanation: how far one loss moves a value}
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

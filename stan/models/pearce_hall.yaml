label: Pearce-Hall
title: Pearce-Hall hybrid
citation: Li et al. 2011
advice: >-
  Choose it to ask whether surprise speeds learning. It is `rw` at γ = 0.
parameters:
  eta: {symbol: η, meaning: highest learning rate, range: [0, 1],
        explanation: how far one outcome moves a value after great surprise}
  gamma: {symbol: γ, meaning: rate at which associability follows surprise, range: [0, 1],
          explanation: how quickly surprise changes the learning rate}
state: {V: 0, a: 1}   # value and associability
value: V
update: |
  error = outcome - V
  rate = eta * a
  if chosen:
      V += rate * error
      a += gamma * (abs(error) / 2 - a)   # halved, since errors reach 2
optimise: [eta, gamma]
regressors:
  at_choice: {value: V, associability: a}
  at_feedback:
    prediction_error: sum(chosen * error)
    learning_rate: sum(chosen * rate)

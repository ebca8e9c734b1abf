label: VKF
title: volatile Kalman filter
citation: Piray and Daw 2020
advice: >-
  Choose it as a simpler rival to the HGF, for long runs in which the pace of change varies. Short
  runs identify little more than its mean learning rate.
parameters:
  lambda: {symbol: λ, meaning: learning rate of volatility, range: [0, 1],
           explanation: how quickly the pace of learning adapts}
  v0: {symbol: v₀, meaning: volatility at the start, range: [0, 10],
       explanation: how changeable the task is first believed to be}
  omega: {symbol: ω, meaning: noise in outcomes, range: [0, 10],
          explanation: how little one outcome is believed to reveal}
  beta: {range: [0, 20]}
state: {m: 0, w: omega, v: v0}   # the mean and variance of the log odds, and their volatility
learnt: m
value: sigmoid(m)
update: |
  gain = (w + v) / (w + v + omega)
  rate = sqrt(w + v)
  step = rate * (paid - value)
  new_w = (1 - gain) * (w + v)
  m += step
  v += lambda * (step ** 2 + w + new_w - 2 * (1 - gain) * w - v)
  w = new_w
optimise: [lambda, v0]
regressors:
  at_choice: {belief: value, volatility: v}
  at_feedback:
    prediction_error: sum(chosen * (paid - value))
    learning_rate: sum(chosen * rate)   # on the scale of log odds

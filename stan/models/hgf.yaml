# The binary three-level filter, with the enhanced HGF's update, whose variances stay positive.
label: HGF
title: hierarchical Gaussian filter
citation: Mathys et al. 2011; Weiss et al. 2021
most_options: 2
advice: >-
  Choose it to ask how changeable people believe a two-option task to be. Estimates of ω that pile
  up at −1 are not to be trusted.
parameters:
  # Beliefs explode from omega = -1 up.
  omega: {symbol: ω, meaning: tonic volatility, range: [-7, -1],
          explanation: how quickly the task is believed to change}
  log_theta: {symbol: log θ, meaning: meta-volatility, range: [-7, -1], fixed: -3.5066,
              explanation: how readily that belief is revised}
  beta: {range: [0, 20]}
shared: {m2: 0, s2: 0.001, m3: 1, s3: 0.001}   # means and variances of levels 2 and 3
predict: |
  p = min(max(sigmoid(m2), 0.001), 0.999)   # the belief that A wins
value: p if option == A else 1 - p
update: |
  # Level 2
  error = paid[A] - p
  v = exp(m3 + omega)
  S = s2 + v
  new_s2 = 1 / (1 / S + p * (1 - p))
  surprise = new_s2 + (new_s2 * error) ** 2
  m2 += new_s2 * error
  # Level 3: the mean first, then the variance at that new mean
  predicted_s3 = s3 + exp(log_theta)
  m3 += predicted_s3 * v / S * (surprise / S - 1) / 2
  v = exp(m3 + omega)
  S = s2 + v
  w = v / S
  s3 = predicted_s3 / (1 + predicted_s3 * max(0, w * (w + (2 * w - 1) * (surprise / S - 1)) / 2))
  s2 = new_s2
optimise: [omega]
regressors:
  at_choice: {belief_a: p}
  at_feedback:
    prediction_error: error if chosen[A] else -error
    learning_rate: (sigmoid(m2) - p) / error
    m2: m2
    s2: s2
    m3: m3
    s3: s3

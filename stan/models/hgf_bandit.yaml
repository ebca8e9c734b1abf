# The filter of hgf.yaml, once for each option.
label: HGF bandit
title: hierarchical Gaussian filter for each option
citation: Mathys et al. 2011
advice: >-
  Choose it over `hgf` where options pay independently, or where there are more than two.
parameters:
  omega: {symbol: ω, meaning: tonic volatility, range: [-7, -1],
          explanation: how quickly the task is believed to change}
  log_theta: {symbol: log θ, meaning: meta-volatility, range: [-7, -1], fixed: -3.5066,
              explanation: how readily that belief is revised}
  beta: {range: [0, 20]}
state: {m2: 0, s2: 0.001, m3: 1, s3: 0.001}   # means and variances of levels 2 and 3
learnt: m2
predict: |
  p = min(max(sigmoid(m2), 0.001), 0.999)   # the belief that this option wins
value: p
update: |
  error = (outcome > 0) - p
  if chosen:
      # Level 2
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
  at_choice: {belief: p}
  at_feedback:
    prediction_error: sum(chosen * error)
    learning_rate: sum(chosen * (sigmoid(m2) - p)) / sum(chosen * error)
    m2: m2
    s2: s2
    m3: m3
    s3: s3

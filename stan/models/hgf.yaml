label: HGF
title: hierarchical Gaussian filter
citation: Mathys et al. 2011; Weiss et al. 2021
parameters:
  # Beliefs explode from omega = -1 up.
  omega: {symbol: ω, meaning: tonic volatility, range: [-7, -1]}
  log_theta: {symbol: log θ, meaning: meta-volatility, range: [-7, -1], fixed: -3.5066}
  beta: {range: [0, 20]}
optimise: [omega]
regressors:
  at_choice: {belief_a: p}
  at_feedback:
    prediction_error: "choice[t] .* error"
    # (sigmoid(m2') - p) / (u - p); the last term only avoids 0 / 0 on a miss.
    learning_rate: "(inv_logit(m2) - p) ./ (error + 1 - answered[t])"
    m2: m2
    s2: s2
    m3: m3
    s3: s3

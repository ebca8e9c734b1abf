label: EWA
title: experience-weighted attraction
citation: den Ouden et al. 2013
parameters:
  # The sampler follows ridges best when the least identified parameter comes first.
  rho: {symbol: ρ, meaning: retention of experience, range: [0, 1]}
  phi: {symbol: φ, meaning: retention of past payoffs, range: [0, 1]}
derived:
  effective_beta:
    symbol: β(1 − ρ)
    meaning: long-run value sensitivity
    formula: beta * (1 - rho)
optimise: [phi]
regressors:
  at_choice: {value_a: value_a, value_b: value_b}
  at_feedback:
    prediction_error: "minus_chosen(outcome[t], chose_a[t], value_a, chose_b[t], value_b)"
    # The weight that eq. 5 gives the outcome.
    learning_rate: "chose_a[t] ./ n_a + chose_b[t] ./ n_b"

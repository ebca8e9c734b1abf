label: EWA
title: experience-weighted attraction
citation: den Ouden et al. 2013
advice: >-
  Choose it to ask whether experience slows learning, which makes people persevere after a
  reversal. The data mostly identify β(1 − ρ), and not β alone.
parameters:
  rho: {symbol: ρ, meaning: retention of experience, range: [0, 1],
        explanation: how much experience slows further learning}
  phi: {symbol: φ, meaning: retention of past payoffs, range: [0, 1],
        explanation: how long past outcomes keep their weight}
state: {V: 0, n: 0}
value: V
update: |
  if chosen:
      V = (phi * n * V + outcome) / (rho * n + 1)   # eq. 5 of Crawley et al. 2020
      n = rho * n + 1                               # eq. 4
derived:
  effective_beta:
    symbol: β(1 − ρ)
    meaning: long-run value sensitivity
    formula: beta * (1 - rho)
optimise: [phi]
regressors:
  at_choice: {value: V}
  at_feedback:
    prediction_error: sum(chosen * (outcome - value))
    learning_rate: 1 / sum(chosen * n)   # the weight that eq. 5 gives the outcome

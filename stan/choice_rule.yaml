# What the choice rule adds to every model's card. A card can change these entries.
# P(option) is proportional to exp(beta * value + bias). Two options also get the bias alpha:
# logit P(A) = beta * (value[A] - value[B] - alpha) (Crawley et al. 2020, eq. 6).
parameters:
  beta: {symbol: β, meaning: value sensitivity, range: [0, 5],
         explanation: how consistently choices follow what was learnt}
  alpha: {symbol: α, meaning: bias toward option B, range: [-0.5, 0.5], nuisance: true,
          explanation: how much one option is preferred whatever was learnt}
regressors:
  at_choice: {chance_a: "chance[A]", preference: "value[A] - value[B]"}

# What the choice rule adds to every model's card. A card can change these entries.
parameters:
  beta: {symbol: β, meaning: value sensitivity, range: [0, 5]}
  alpha: {symbol: α, meaning: bias toward option B, range: [-0.5, 0.5], nuisance: true}
regressors:
  at_choice: {chance_a: chance_of_a, preference: preference}

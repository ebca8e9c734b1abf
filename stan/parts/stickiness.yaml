label: stickiness
title: choice stickiness
citation: Lau and Glimcher 2005
parameters:
  kappa: {symbol: κ, meaning: tendency to repeat the last choice, range: [-3, 3]}
state: {was_chosen: 0}
bias: kappa * was_chosen
update: |
  was_chosen = chosen

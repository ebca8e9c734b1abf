label: side stickiness
title: stickiness to a side
citation: Kanen et al. 2019
parameters:
  kappa_side: {symbol: κ side, meaning: tendency to repeat the last side, range: [-3, 3]}
inputs: [side]
shared: {last_side: 0}
bias: kappa_side * (t > 1 and side == last_side)
update: |
  last_side = sum(chosen * side)

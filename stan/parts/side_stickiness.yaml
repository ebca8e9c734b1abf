label: side stickiness
title: stickiness to a side
citation: Kanen et al. 2019
advice: >-
  Add it where the options change sides, to tell repeating a movement from repeating a choice.
parameters:
  kappa_side: {symbol: κ side, meaning: tendency to repeat the last side, range: [-3, 3],
               explanation: how much a side is repeated whatever it shows}
inputs: [side]
shared: {last_side: 0}
bias: kappa_side * (t > 1 and side == last_side)
update: |
  last_side = sum(chosen * side)

label: Magnitude
title: a learner that also weighs the rewards on offer
parameters:
  eta: {symbol: η, meaning: learning rate, range: [0, 1]}
  weight: {symbol: w, meaning: weight of the chance, range: [0, 1]}
inputs: [magnitude]
state: {p: 0.5}
value: weight * p + (1 - weight) * magnitude
update: |
  p += eta * (paid - p)

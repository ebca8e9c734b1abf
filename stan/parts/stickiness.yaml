label: stickiness
title: choice stickiness
citation: Lau and Glimcher 2005
advice: >-
  Add it to almost any learner. Without it, a habit of repeating choices can pass for learning
  more from wins than from losses.
parameters:
  kappa: {symbol: κ, meaning: tendency to repeat the last choice, range: [-3, 3],
          explanation: how much a choice is repeated whatever its outcome}
state: {was_chosen: 0}
bias: kappa * was_chosen
update: |
  was_chosen = chosen

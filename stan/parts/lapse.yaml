label: lapse
title: lapses
parameters:
  lapse: {symbol: ξ, meaning: share of choices made at random, range: [0, 0.5]}
chance: (1 - lapse) * chance + lapse / K

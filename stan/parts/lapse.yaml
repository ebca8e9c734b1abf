label: lapse
title: lapses
advice: >-
  Add it where people who mostly choose well sometimes slip, which would otherwise lower their β.
parameters:
  lapse: {symbol: ξ, meaning: share of choices made at random, range: [0, 0.5],
          explanation: how often attention slips}
chance: (1 - lapse) * chance + lapse / K

label: Guarded
title: branches that are not finite where they are not taken
parameters:
  a: {symbol: a, meaning: a rate, range: [0, 1]}
  b: {symbol: b, meaning: another rate, range: [0, 1]}
state: {V: 0}
shared: {wins: 0}
value: V
update: |
  gap = (a - b + 1e-3) ** (1 + b) if a > b else 0.5
  if wins > 0:
      if chosen:
          V += a * (outcome - V) / 2 + b * log(wins) / 100
  V += gap * (b - V) / 4 * chosen
  if outcome > 0:
      wins += 1 + a

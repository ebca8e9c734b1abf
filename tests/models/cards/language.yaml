label: Language
title: every form of the equations, with names that Stan or the generated code also use
parameters:
  first: {symbol: f, meaning: a starting value, range: [-1, 1]}
  lower: {symbol: l, meaning: a rate, range: [0, 1]}
  target: {symbol: σ, meaning: a power, range: [0.5, 2]}
  k: {symbol: k, meaning: a fixed decay, range: [0, 1], fixed: 0.9}
state: {V: first * option, A: sigmoid(first) / 2, count: 0}
shared: {total: exp(lower), trial: 0}
predict: |
  V *= k   # a miss must not decay it
  bonus = 1 / 2
  trial += bonus / t
  bonus = bonus * sqrt(count) / total
value: V + A - bonus + (option == B) / 4 * trial / t ** lower
bias: first * (V - max(V))
update: |
  δ = outcome - V
  if chosen and not outcome < 0:
      V += lower * abs(δ) ** target / (1 + δ ** 2) - min(V) / 10
  elif paid or t >= 7:
      V -= tanh(V[A] + (V * paid)[B]) * (1 - chance) / 3
  else:
      V /= 1 + total ** -2
  count = lower * count + chosen   # its root has no slope at 0
  if outcome != 1:
      A = sum(chosen * A) - A
      A **= 2
  A = min(A, 0.75, sum(lower, 0.3, 0.1)) if t <= 20 else -(-A) / 2
  total = 1 + log(1 + total * max(value * chosen, 0.01)[B] / (1 + abs(value[B]))) + 0 ** (t - 1)

# Card sorting. Each input is 1 for the pile that the card matches on that dimension.
# The paper's f is 1, and 0.0001 keeps weights and chances above 0, both as in hBayesDM.
label: Attention
title: sequential attention
citation: Bishara et al. 2010
advice: >-
  Choose it for the Wisconsin Card Sorting Test, if you have each card that people sorted.
parameters:
  r: {symbol: r, meaning: shift of attention after a right sort, range: [0, 1],
      explanation: how far a right sort moves attention to the dimensions that matched}
  p: {symbol: p, meaning: shift of attention after a wrong sort, range: [0, 1],
      explanation: how far a wrong sort moves attention away from the dimensions that matched}
  d: {symbol: d, meaning: decision consistency, range: [0, 5],
      explanation: how strictly the most attended dimension decides the pile}
  beta: {fixed: 1}   # chances are then proportional to what `value` takes the log of
inputs: [colour, form, size]
shared: {a_colour: 1 / 3, a_form: 1 / 3, a_size: 1 / 3}   # attention to each dimension
value: log(0.9998 * (colour * a_colour ** d + form * a_form ** d + size * a_size ** d) + 0.0001)
update: |
  # The signal is the attention on those dimensions that agree with the feedback.
  right = outcome > 0
  s_colour = a_colour if sum(chosen * colour) == right else 0
  s_form = a_form if sum(chosen * form) == right else 0
  s_size = a_size if sum(chosen * size) == right else 0
  total = max(s_colour + s_form + s_size, 0.0001)
  rate = r if right else p
  a_colour = 0.9998 * (a_colour + rate * (s_colour / total - a_colour)) + 0.0001
  a_form = 0.9998 * (a_form + rate * (s_form / total - a_form)) + 0.0001
  a_size = 0.9998 * (a_size + rate * (s_size / total - a_size)) + 0.0001
feedback_pair: [r, p]
regressors:
  at_choice: {attention_colour: a_colour, attention_form: a_form, attention_size: a_size}
  at_feedback: {learning_rate: rate}

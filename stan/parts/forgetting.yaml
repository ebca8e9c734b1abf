# $learnt stands for the learner's values, and $start for where they began.
label: forgetting
title: forgetting of unchosen options
parameters:
  forget: {symbol: f, meaning: share of an unchosen option's value that is forgotten, range: [0, 1]}
update: |
  if not chosen:
      $learnt += forget * ($start - $learnt)

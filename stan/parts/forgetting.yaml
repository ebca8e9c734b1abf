# $learnt stands for the learner's values, and $start for where they began.
label: forgetting
title: forgetting of unchosen options
advice: >-
  Add it where options go unchosen for long. In the equations V stands for what the learner has
  learnt, and 0 for where that started.
parameters:
  forget: {symbol: f, meaning: share of an unchosen option's value that is forgotten, range: [0, 1],
           explanation: how quickly options that are left alone fade}
update: |
  if not chosen:
      $learnt += forget * ($start - $learnt)

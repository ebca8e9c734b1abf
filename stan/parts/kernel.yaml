label: kernel
title: a choice kernel
citation: Wilson and Collins 2019
advice: >-
  Add it in place of `stickiness` where a habit may build up over many trials.
parameters:
  eta_kernel: {symbol: η kernel, meaning: rate at which a habit forms, range: [0, 1],
               explanation: how few past choices make up a habit}
  kappa_kernel: {symbol: κ kernel, meaning: tendency to repeat recent choices, range: [-5, 5],
                 explanation: how strongly habit guides choices}
state: {habit: 0}
bias: kappa_kernel * habit
update: |
  habit += eta_kernel * (chosen - habit)

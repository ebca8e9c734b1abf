label: kernel
title: a choice kernel
citation: Wilson and Collins 2019
parameters:
  eta_kernel: {symbol: η kernel, meaning: rate at which a habit forms, range: [0, 1]}
  kappa_kernel: {symbol: κ kernel, meaning: tendency to repeat recent choices, range: [-5, 5]}
state: {habit: 0}
bias: kappa_kernel * habit
update: |
  habit += eta_kernel * (chosen - habit)

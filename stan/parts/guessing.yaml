# A whole series is, with prior chance π, uniform guessing among the K options:
# L = (1 − π) L_model + π K^−T. The other parameters then describe those who learn.
label: guessing
title: a share of guessed series
advice: >-
  Add it where some runs look wholly random. Each run is then, with chance π, guessing among the
  options throughout, and the other parameters describe those who learn.
guess_share: {symbol: π, meaning: share of series that are guesses, prior: [1, 19]}

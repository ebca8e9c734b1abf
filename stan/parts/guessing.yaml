# A whole series is, with prior chance π, uniform guessing among the K options:
# L = (1 − π) L_model + π K^−T. The other parameters then describe those who learn.
label: guessing
title: a share of guessed series
guess_share: {symbol: π, meaning: share of series that are guesses, prior: [1, 19]}

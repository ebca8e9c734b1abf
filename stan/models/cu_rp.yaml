base: rp
label: CU-RP
title: counterfactual reward-punishment
citation: Crawley et al. 2020; den Ouden et al. 2013
advice: >-
  Choose it to compare learning from wins and losses in a task where `cu` beats `rw`.
update: |
  eta = eta_rew if outcome > 0 else eta_pun
  if chosen:
      V += eta * (outcome - V)
  else:
      V += eta * (-outcome - V)

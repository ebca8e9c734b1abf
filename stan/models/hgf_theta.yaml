base: hgf
label: HGF-θ
title: hierarchical Gaussian filter with estimated θ
advice: >-
  Choose it over `hgf` only for long runs with calm and changeable stretches. Short runs barely
  identify θ.
parameters:
  log_theta: {fixed: null}

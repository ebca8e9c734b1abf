base: hgf
label: HGF-θ
title: hierarchical Gaussian filter with estimated θ
parameters:
  log_theta: {fixed: null}

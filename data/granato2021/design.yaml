# SIMULATED groups. Every value is invented: none is an estimate from the paper or from people.
# Two differences are planted. The younger ASC groups have a higher τ, which 30 people a group can
# show. The adult ASC groups have a lower λ, which they cannot.
seed: 2021
procedure: {fms_after: 6}
spread: 0.05
groups:  # parameters: μ, φ, τ, λ
  - {labels: {diagnosis: control, age_group: children}, n: 30, parameters: [0.5, 0.4, 0.04, 0.6]}
  - {labels: {diagnosis: control, age_group: teenagers}, n: 30, parameters: [0.5, 0.4, 0.04, 0.6]}
  - {labels: {diagnosis: control, age_group: young adults}, n: 30, parameters: [0.5, 0.4, 0.04, 0.6]}
  - {labels: {diagnosis: control, age_group: older adults}, n: 30, parameters: [0.5, 0.4, 0.04, 0.6]}
  - {labels: {diagnosis: ASC, age_group: children}, n: 30, parameters: [0.5, 0.4, 0.28, 0.6]}
  - {labels: {diagnosis: ASC, age_group: teenagers}, n: 30, parameters: [0.5, 0.4, 0.28, 0.6]}
  - {labels: {diagnosis: ASC, age_group: young adults}, n: 30, parameters: [0.5, 0.4, 0.04, 0.1]}
  - {labels: {diagnosis: ASC, age_group: older adults}, n: 30, parameters: [0.5, 0.4, 0.04, 0.1]}

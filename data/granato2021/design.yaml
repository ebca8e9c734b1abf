# SIMULATED groups. Every value is invented: none is an estimate from the paper or from people.
# Two differences are planted. The ASC children and teenagers have a higher τ, which the indices can
# show. Inner speech grows with age in the controls and is absent in ASC, which they mostly cannot.
seed: 2021
procedure: {fms_after: 6}
spread: 0.05
groups:  # parameters: μ, φ, τ, λ
  - {labels: {diagnosis: control, age_group: children}, n: 30, parameters: [0.3, 0.4, 0.08, 0.15]}
  - {labels: {diagnosis: control, age_group: teenagers}, n: 30, parameters: [0.3, 0.4, 0.08, 0.3]}
  - {labels: {diagnosis: control, age_group: young adults}, n: 30, parameters: [0.3, 0.4, 0.08, 0.5]}
  - {labels: {diagnosis: control, age_group: older adults}, n: 30, parameters: [0.3, 0.4, 0.08, 0.7]}
  - {labels: {diagnosis: ASC, age_group: children}, n: 30, parameters: [0.3, 0.4, 0.26, 0]}
  - {labels: {diagnosis: ASC, age_group: teenagers}, n: 30, parameters: [0.3, 0.4, 0.26, 0]}
  - {labels: {diagnosis: ASC, age_group: young adults}, n: 30, parameters: [0.3, 0.4, 0.08, 0]}
  - {labels: {diagnosis: ASC, age_group: older adults}, n: 30, parameters: [0.3, 0.4, 0.08, 0]}

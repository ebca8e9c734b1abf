# SIMULATED groups. Every value is invented: none is an estimate from the paper or from people.
# Inner speech grows with age in the controls and is absent in ASC, as the paper's abstract has it.
seed: 2021
procedure: {fms_after: 6}
spread: 0.05
groups:  # parameters: μ, φ, τ, λ
  - {labels: {diagnosis: control, age_group: children}, n: 30, parameters: [0.15, 0.30, 0.15, 0.15]}
  - {labels: {diagnosis: control, age_group: teenagers}, n: 30, parameters: [0.25, 0.30, 0.15, 0.30]}
  - {labels: {diagnosis: control, age_group: young adults}, n: 30, parameters: [0.30, 0.30, 0.15, 0.50]}
  - {labels: {diagnosis: control, age_group: older adults}, n: 30, parameters: [0.20, 0.50, 0.15, 0.70]}
  - {labels: {diagnosis: ASC, age_group: children}, n: 30, parameters: [0.15, 0.30, 0.15, 0]}
  - {labels: {diagnosis: ASC, age_group: teenagers}, n: 30, parameters: [0.40, 0.20, 0.10, 0]}
  - {labels: {diagnosis: ASC, age_group: young adults}, n: 30, parameters: [0.40, 0.15, 0.07, 0]}
  - {labels: {diagnosis: ASC, age_group: older adults}, n: 30, parameters: [0.15, 0.30, 0.08, 0]}

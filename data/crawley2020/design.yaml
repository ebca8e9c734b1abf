# A SIMULATED cohort with the sizes, covariates and scales of Table 1 in Crawley et al. (2020), and
# the parameters of its Table 2. Scales are normal and cut at 0, so their means come out a little
# high. In ASD adults they correlate with parameters as the paper reports. Sites have no effect.
# Regenerate the files beside this one with: flexfit simulate data/crawley2020/design.yaml
seed: 1
task:
  trials: 80
  reversals_after: 40
  first_correct: first_choice
  # The paper's fixed 80:20 sequence is not public. This one is invented.
  misleading_trials: [3, 9, 14, 18, 25, 29, 34, 38, 44, 49, 53, 58, 65, 69, 73, 78]
groups:
  - labels: {diagnosis: ASD, age_group: children}
    size: 81
    model: cu
    parameters:
      eta: {mean: 0.258, sd: 0.126}
      beta: {mean: 0.979, sd: 0.783}
      alpha: {mean: -0.014, sd: 0.319}
    categories:
      sex: {male: 70, female: 30}
      site: &sites {A: 3, B: 3, C: 2, D: 2, E: 1, F: 1}
    scores:
      age: {mean: 9.59, sd: 1.5, min: 6, max: 11.9, digits: 1}
      iq: {mean: 105.54, sd: 14.35, min: 74, max: 148, missing: 0.01}
      adi_rrb: {mean: 4.46, sd: 2.89, min: 0, missing: 0.02}
      adi_social: {mean: 15.14, sd: 6.8, min: 0, missing: 0.02}
      rbs_sameness: {mean: 7.48, sd: 5.52, min: 0, missing: 0.12}
      adhd_hyperactivity: {mean: 4.33, sd: 2.93, min: 0, missing: 0.11}
      anxiety: {mean: 14.62, sd: 8.77, min: 0, missing: 0.11}
  - labels: {diagnosis: TD, age_group: children}
    size: 64
    model: cu
    parameters:
      eta: {mean: 0.193, sd: 0.087}
      beta: {mean: 1.202, sd: 0.892}
      alpha: {mean: -0.042, sd: 0.153}
    categories:
      sex: {male: 61, female: 39}
      site: *sites
    scores:
      age: {mean: 9.52, sd: 1.54, min: 6, max: 11.9, digits: 1}
      iq: {mean: 111.81, sd: 12.5, min: 74, max: 148, missing: 0.01}
      rbs_sameness: {mean: 0.35, sd: 0.91, min: 0, missing: 0.16}
      adhd_hyperactivity: {mean: 0.37, sd: 1.17, min: 0, missing: 0.19}
      anxiety: {mean: 6, sd: 4.97, min: 0, missing: 0.20}
  - labels: {diagnosis: ASD, age_group: adolescents}
    size: 114
    model: rp
    parameters:
      eta_rew: {mean: 0.368, sd: 0.169}
      eta_pun: {mean: 0.336, sd: 0.098}
      beta: {mean: 1.494, sd: 0.897}
      alpha: {mean: -0.032, sd: 0.255}
    categories:
      sex: {male: 76, female: 24}
      site: *sites
    scores:
      age: {mean: 14.94, sd: 1.71, min: 12, max: 17.9, digits: 1}
      iq: {mean: 101.81, sd: 15.92, min: 74, max: 148, missing: 0.01}
      adi_rrb: {mean: 4.3, sd: 2.68, min: 0, missing: 0.02}
      adi_social: {mean: 17.46, sd: 6.59, min: 0, missing: 0.02}
      rbs_sameness: {mean: 7.39, sd: 6.26, min: 0, missing: 0.16}
      adhd_hyperactivity: {mean: 2.77, sd: 2.77, min: 0, missing: 0.16}
      anxiety: {mean: 14.13, sd: 10.05, min: 0, missing: 0.46}
  - labels: {diagnosis: TD, age_group: adolescents}
    size: 90
    model: rp
    parameters:
      eta_rew: {mean: 0.443, sd: 0.223}
      eta_pun: {mean: 0.311, sd: 0.116}
      beta: {mean: 2.535, sd: 1.108}
      alpha: {mean: -0.031, sd: 0.161}
    categories:
      sex: {male: 69, female: 31}
      site: *sites
    scores:
      age: {mean: 15.39, sd: 1.71, min: 12, max: 17.9, digits: 1}
      iq: {mean: 106.69, sd: 13.32, min: 74, max: 148, missing: 0.01}
      rbs_sameness: {mean: 0.41, sd: 1.31, min: 0, missing: 0.23}
      adhd_hyperactivity: {mean: 0.2, sd: 0.84, min: 0, missing: 0.21}
      anxiety: {mean: 8.67, sd: 7.05, min: 0, missing: 0.29}
  - labels: {diagnosis: ASD, age_group: adults}
    size: 126
    model: ewa
    parameters:
      phi: {mean: 0.521, sd: 0.185}
      rho: {mean: 0.379, sd: 0.268}
      beta: {mean: 1.231, sd: 0.742}
      alpha: {mean: -0.052, sd: 0.308}
    categories:
      sex: {male: 70, female: 30}
      site: *sites
    scores:
      age: {mean: 22.8, sd: 3.55, min: 18, max: 30.9, digits: 1}
      iq: {mean: 103.97, sd: 15.21, min: 74, max: 148, missing: 0.01}
      adi_rrb: {mean: 4.07, sd: 2.54, min: 0, missing: 0.08, correlates: {rho: 0.28, beta: -0.29}}
      adi_social: {mean: 14.78, sd: 6.8, min: 0, missing: 0.08}
      rbs_sameness: {mean: 4.79, sd: 4.44, min: 0, missing: 0.28, correlates: {beta: -0.32}}
      adhd_hyperactivity: {mean: 1.33, sd: 1.8, min: 0, missing: 0.25, correlates: {beta: -0.37}}
      anxiety: {mean: 14.97, sd: 13.24, min: 0, missing: 0.23}
  - labels: {diagnosis: TD, age_group: adults}
    size: 97
    model: ewa
    parameters:
      phi: {mean: 0.587, sd: 0.101}
      rho: {mean: 0.308, sd: 0.2}
      beta: {mean: 1.29, sd: 0.763}
      alpha: {mean: 0.04, sd: 0.344}
    categories:
      sex: {male: 72, female: 28}
      site: *sites
    scores:
      age: {mean: 23.25, sd: 3.29, min: 18, max: 30.9, digits: 1}
      iq: {mean: 109.14, sd: 12.29, min: 74, max: 148, missing: 0.01}
      anxiety: {mean: 4.27, sd: 5.1, min: 0, missing: 0.25}

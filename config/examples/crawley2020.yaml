# Every analysis of Crawley et al. (2020), on a SIMULATED cohort of the same size.
results: results/crawley2020
simulated: true

data:
  trials: data/crawley2020/simulated_trials.csv
  participants: data/crawley2020/simulated_participants.csv
  columns: {correct_option: null}  # derived from `task`, as for files that lack it
  exclude_if:
    trials_below: 80
    one_option: true
    missed_above: 0.2
    outside: {iq: {min: 74}}

task:
  trials: 80
  reversals_after: 40
  first_correct: first_choice
  # The paper's fixed 80:20 sequence is not public. This one is invented.
  misleading_trials: [3, 9, 14, 18, 25, 29, 34, 38, 44, 49, 53, 58, 65, 69, 73, 78]

groups:
  by: [diagnosis, age_group]
  contrast: {diagnosis: [ASD, TD]}
  order: {age_group: [children, adolescents, adults]}

models: [rw, cu, rp, ewa]

sample:
  numeric: [age, iq, adi_rrb, adi_social, rbs_sameness, adhd_hyperactivity, anxiety]
  categorical: [sex, site]

mixed_models:
  measures: [accuracy, perseverative_errors, win_stay, lose_shift]
  site: site

correlations:
  groups: [ASD/children, ASD/adolescents, ASD/adults]
  scales: [adi_rrb, adi_social, rbs_sameness, adhd_hyperactivity, anxiety]
  measures: [perseverative_errors, win_stay, lose_shift]
  control_for: [adi_rrb]
  show_individuals: true  # the people are simulated

optimal_parameters: true
replication_tests: true

# Leave out `models` to repeat a variation with all four, which takes about four times as long.
variations:
  ADI-R subset:
    subset: {where: {adi_social: {min: 10}}, only_in: {diagnosis: ASD}}
    models: [rp]
  IQ-matched:
    subset: {match: {column: iq}}
    models: [rp]
  IQ as a covariate: {covariates: [iq], models: [rp]}
  without α: {parameters: {alpha: {fixed: 0}}, models: [rp]}
  ages collapsed:
    groups: {by: [diagnosis], contrast: {diagnosis: [ASD, TD]}}
    models: [cu, rp]

# Granato et al. (2021): the inner-speech model of card sorting, on eight SIMULATED groups.
# The groups only borrow the paper's design; data/granato2021/README.md says how they were made.
results: results/granato2021
simulated: true
seed: 1

groups:
  by: [diagnosis, age_group]
  contrast: {diagnosis: [ASC, control]}
  order: {age_group: [children, teenagers, young adults, older adults]}

card_sorting:
  indices: data/granato2021/simulated_indices.csv
  procedure:
    fms_after: 6  # as in the authors' code; the clinical convention, and the default, is 5

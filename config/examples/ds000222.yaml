# Real data: 43 young and 36 older adults (FitzGerald et al. 2017, PLoS Comput Biol 13:e1005418; CC0).
# Get the trial files from OpenNeuro; the brain images are not needed:
#   git clone https://github.com/OpenNeuroDatasets/ds000222 data/ds000222
# Then: ./run snakemake --cores 2 --configfile config/examples/ds000222.yaml
results: results/ds000222

data:
  trials: data/ds000222/{participant}/beh/*_events.tsv
  participants: data/ds000222/participants.tsv
  columns: {participant: participant_id, choice: condchosen, correct_option: truecond}
  options: [1, 2]
  outcomes: {win: 1, loss: 0}
  missed_when: {chose_old: n/a}  # condchosen is filled in even on a missed trial

groups:
  by: [group]
  contrast: {group: [old, young]}

models: [rw, cu, rp, ewa, hgf, hgf_theta, hmm, vkf, wcu]
model_selection: true

sample:
  numeric: [age, raven_score]
  categorical: [sex]
mixed_models: true
correlations:
  scales: [raven_score]
variations:
  with Raven scores: {covariates: [raven_score], models: [cu]}

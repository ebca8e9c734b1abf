# FitzGerald et al. 2017 (OpenNeuro ds000222). A missed trial still has a choice filled in.
data:
  trials: data/ds000222/{participant}/beh/*_events.tsv
  participants: data/ds000222/participants.tsv
  columns: {participant: participant_id, choice: condchosen, correct_option: truecond}
  options: [1, 2]
  outcomes: {win: 1, loss: 0}
  missed_when: {chose_old: n/a}
groups:
  by: [group]
  contrast: {group: [old, young]}

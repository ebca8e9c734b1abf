# hBayesDM's example, which has no correct option.
data:
  trials: data/hbayesdm_prl/prl_exampleData.txt
  columns: {participant: subjID}
  options: [1, 2]
  outcomes: {win: 1, loss: -1}

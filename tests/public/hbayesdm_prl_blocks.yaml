# hBayesDM's example with three blocks a person.
data:
  trials: data/hbayesdm_prl/prl_multipleB_exampleData.txt
  columns: {participant: subjID, run: block, rt: choice.RT}
  options: [1, 2]
  outcomes: {win: 25, loss: -25}

# Marković, Reiter and Kiebel 2019 (GitHub dimarkov/predchange). The ID is in the file name.
data:
  trials: data/reiter2017/{participant}.dat
  columns: {choice: A, outcome: R, correct_option: S}
  options: [1, 2]
  outcomes: {win: 1, loss: -1}

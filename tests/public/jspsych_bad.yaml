# GitHub rarresh/reversal_learning_tutorial. Stray rows above the trials must be refused.
data:
  trials: data/jspsych_bad/Reversal_Learning_task_{participant}.csv
  columns: {choice: image_i_chosen, outcome: feedback_correct}
  options: [0, 1]
  outcomes: {win: 1, loss: 0}

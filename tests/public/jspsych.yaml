# GitHub rarresh/reversal_learning_tutorial. Trials lie among instruction and survey rows.
data:
  trials: data/jspsych/Reversal_Learning_task_{participant}.csv
  keep_rows: {trial_type: two-choice}
  columns: {choice: image_i_chosen, outcome: feedback_correct, correct_option: correct_stim}
  options: [0, 1]
  outcomes: {win: 1, loss: 0}

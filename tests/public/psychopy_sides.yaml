# GitHub hugofluhr/reversal_learning_task. The response is a side, not a shape.
data:
  trials: data/psychopy_sides/{participant}.csv
  columns:
    trial: trial_nr
    choice: response
    side_of_correct: correct_shape_position
    correct_option: correct_shape
    correct: correct
    outcome: rewarded
    rt: response_time
  options: [square, circle]
  outcomes: {win: 1, loss: 0}
  codings:
    response: [left, right]
    correct_shape_position: [1, 0]
  missed_when: {response: no response}

# GitHub emilybagley/disgust_reversal_learning-stage2. A few people choose almost at random.
data:
  trials: data/bagley_feedback/trials.csv
  columns: {condition: feedback}
  options: [1, 2]
  outcomes: {win: 1, loss: 0}

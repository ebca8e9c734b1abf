// Runs a learning rule for given parameters, under fixed_param. A batch is one stretch of trials,
// and its lanes are parameter sets. The rule either follows the real choices or makes its own.
functions {
  #include functions.stan
  #include chance.stan
}
data {
  int n_lanes;
  int n_batches;
  int n_parameters;
  array[n_batches] matrix[n_lanes, n_parameters] batch_parameters;
  array[n_batches] int batch_length;

  int n_steps; // the batches' trials, end to end
  vector[n_steps] real_choice; // 1 for A, -1 for B, 0 for a miss, which free play misses too
  vector[n_steps] real_outcome;

  int plays_freely;
  #include task_data.stan

  int keeps_trials;
  int n_regressors; // 0 keeps none
}
transformed data {
  // Trials leave as the bits of numbers, since writing text is slower than playing.
  int bits_per_word = 24;
  int n_planes = keeps_trials ? (plays_freely ? 4 : 1) : 0;
  int n_words = 0;
  for (batch in 1:n_batches) {
    n_words += (batch_length[batch] + bits_per_word - 1) %/% bits_per_word;
  }
  vector[n_lanes] lanes_of_zero = zeros_vector(n_lanes);
  vector[n_lanes] lanes_of_one = ones_vector(n_lanes);
}
generated quantities {
  // The log-likelihood of the real choices, or in free play the expected accuracy.
  matrix[n_lanes, n_batches] batch_score;
  // Chose A; and in free play also answered, won and A was correct.
  array[n_planes] matrix[n_lanes, n_words] trial_words;
  matrix[n_regressors, n_steps] regressor_mean, regressor_sd; // over lanes
  array[n_regressors] matrix[n_lanes, n_batches] regressor_total; // over answered trials
  {
    int steps_done = 0;
    int words_done = 0;
    // Only the current trial is held, so the rule's index t is always 1.
    array[1] vector[n_lanes] choice, outcome, answered, chose_a, chose_b, won, evidence_for_a;
    array[n_regressors] vector[n_lanes] regressor_now;
    for (batch in 1:n_batches) {
      int last_trial = batch_length[batch];
      array[last_trial] int trials = ones_int_array(last_trial);
      matrix[n_lanes, n_parameters] lane_parameters = batch_parameters[batch];
      vector[n_lanes] score_total = lanes_of_zero;
      vector[n_lanes] trials_played = lanes_of_zero;
      vector[n_lanes] pending_product = lanes_of_one;
      for (repetition in 1:n_repetitions) {
        int trial_number = 0;
        #include task_start.stan
        #include lanes.stan
      }
      batch_score[:, batch] = plays_freely ? score_total ./ trials_played : score_total;
      steps_done += last_trial;
      words_done += (last_trial + bits_per_word - 1) %/% bits_per_word;
    }
  }
}

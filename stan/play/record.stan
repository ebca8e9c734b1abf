// Keeps what the caller asked for of this trial.
if (keeps_trials) {
  int word_index = words_done + (trial_number - 1) %/% bits_per_word + 1;
  int bit_index = (trial_number - 1) % bits_per_word;
  array[n_planes] vector[n_lanes] trial_bits;
  if (plays_freely) {
    trial_bits = {chose_a[t], answered[t], won[t], floor(a_is_correct)};
  } else {
    trial_bits[1] = below(noise_rng(n_lanes, 1), chance_of_a); // predicted, one step ahead
  }
  for (plane in 1:n_planes) {
    if (bit_index == 0) {
      trial_words[plane, :, word_index] = lanes_of_zero;
    }
    trial_words[plane, :, word_index] += 2 ^ bit_index * trial_bits[plane];
  }
}
if (n_regressors > 0) {
  #include regressors_at_feedback.stan
  for (regressor in 1:n_regressors) {
    regressor_mean[regressor, schedule_step] = mean(regressor_now[regressor]);
    regressor_sd[regressor, schedule_step] = sd(regressor_now[regressor]);
    if (trial_number == 1) {
      regressor_total[regressor, :, batch] = lanes_of_zero;
    }
    regressor_total[regressor, :, batch] += answered[t] .* regressor_now[regressor];
  }
}

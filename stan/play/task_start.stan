vector[n_lanes] target_choice = lanes_of_one; // 1 where the target is A, else -1
vector[n_lanes] still_playing = lanes_of_one;
vector[n_lanes] correct_streak = lanes_of_zero;
vector[n_lanes] reversals_done = lanes_of_zero;
vector[n_lanes] block_trials_left;
if (plays_freely) {
  target_choice = 2 * below(noise_rng(n_lanes, n_repetitions), chance_target_is_a * lanes_of_one) - 1;
  block_trials_left = block_length_rng(n_lanes, n_repetitions, criterion_block);
}

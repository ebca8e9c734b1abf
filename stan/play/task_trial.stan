// One trial of free play.
vector[n_lanes] responds = square(real_choice[schedule_step]) * still_playing;
choice[t] = responds .* (2 * below(noise_rng(n_lanes, n_repetitions), chance_of_a) - 1);
if (target_is_first_choice && trial_number == 1) {
  target_choice = choice[t];
  chance_of_a = 0.5 * (1 + choice[t]); // so that this choice scores as surely correct
}
vector[n_lanes] chose_target = 0.5 * (1 + choice[t] .* target_choice);
vector[n_lanes] win_chance = other_win_chance[schedule_step]
  + (target_win_chance[schedule_step] - other_win_chance[schedule_step]) * chose_target;
outcome[t] = responds .* (2 * below(noise_rng(n_lanes, n_repetitions), win_chance) - 1);

a_is_correct = 0.5 * (1 + target_is_correct[schedule_step] * target_choice);
if (target_is_correct[schedule_step] != 0) {
  score_total += responds .* (1 - abs(a_is_correct - chance_of_a));
  trials_played += responds;
}

if (reversal_limit > 0) {
  correct_streak = (correct_streak + 1) .* floor(chose_target);
  block_trials_left -= 1;
  vector[n_lanes] reverses = fmin(fmax(correct_streak - criterion_streak + 1, 0), 1)
                             .* fmin(fmax(1 - block_trials_left, 0), 1);
  target_choice .*= 1 - 2 * reverses;
  correct_streak .*= 1 - reverses;
  block_trials_left += reverses
    .* (block_length_rng(n_lanes, n_repetitions, criterion_block) - block_trials_left);
  reversals_done += reverses;
  still_playing = fmin(reversal_limit - reversals_done, 1);
}

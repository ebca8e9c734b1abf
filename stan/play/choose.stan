// Sets this trial's choice and outcome, from the data or by playing, and scores it.
trial_number += 1;
int schedule_step = steps_done + trial_number;
vector[n_lanes] chance_of_a;
vector[n_lanes] a_is_correct;
{
  #include choice_rule.stan
  if (plays_freely || keeps_trials || n_regressors > 0) {
    chance_of_a = inv(1 + exp(-logit_of_a));
  }
  if (plays_freely) {
    #include task_trial.stan
  } else {
    choice[t] = rep_vector(real_choice[schedule_step], n_lanes);
    outcome[t] = rep_vector(real_outcome[schedule_step], n_lanes);
    if (real_choice[schedule_step] != 0) {
      // log P = -max(x, 0) - log(1 + exp(-|x|)), with one logarithm for many trials.
      vector[n_lanes] logit_against = -real_choice[schedule_step] * logit_of_a;
      score_total -= 0.5 * (logit_against + abs(logit_against));
      pending_product .*= 1 + exp(-abs(logit_against));
    }
    if (trial_number == last_trial || trial_number % 512 == 0) {
      score_total -= log(pending_product);
      pending_product = lanes_of_one;
    }
  }
}
#include trial.stan
if (n_regressors > 0) {
  #include regressors_at_choice.stan
}

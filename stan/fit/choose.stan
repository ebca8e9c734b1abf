// Scores the real choice: log P = -log(1 + exp(logit_against)). Logarithms are slow, so the
// factors are multiplied up, and the product is cashed in only when it could overflow.
{
  #include choice_rule.stan
  vector[n_lanes] logit_against = sign_against_choice[t] .* logit_of_a;
  real log_factor_bound = sqrt(dot_self(logit_against) + 1) + 1;
  if (log_factor_bound > largest_log_product) {
    lane_log_likelihood -= log1p_exp(logit_against);
  } else {
    if (log_product_bound + log_factor_bound > largest_log_product) {
      lane_log_likelihood -= log(pending_product);
      pending_product = rep_vector(1, n_lanes);
      log_product_bound = 0;
    }
    vector[n_lanes] longer_product = pending_product .* exp(logit_against) + pending_product;
    pending_product = longer_product;
    log_product_bound += log_factor_bound;
  }
}

// The log likelihood of each lane of a block, given `lane_parameters`.
vector[n_lanes] lane_log_likelihood = rep_vector(0, n_lanes);
{
  real largest_log_product = 600;
  real log_product_bound = 0;
  vector[n_lanes] pending_product = rep_vector(1, n_lanes);
  #include lanes.stan
  lane_log_likelihood -= log(pending_product);
}

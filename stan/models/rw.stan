// Rescorla-Wagner: the chosen option's value moves toward the outcome.
vector[n_lanes] value_a = rep_vector(0, n_lanes);
vector[n_lanes] value_b = rep_vector(0, n_lanes);

for (t in trials) {
  vector[n_lanes] preference = value_a - value_b;
  #include choose.stan
  vector[n_lanes] error = minus_chosen(outcome[t], chose_a[t], value_a, chose_b[t], value_b);
  vector[n_lanes] change = eta .* error;
  value_a = value_a + chose_a[t] .* change;
  value_b = value_b + chose_b[t] .* change;
  #include record.stan
}

// Rescorla-Wagner with a tendency, kappa, to repeat the last choice.
vector[n_lanes] value_a = rep_vector(0, n_lanes);
vector[n_lanes] value_b = rep_vector(0, n_lanes);
vector[n_lanes] last_choice = rep_vector(0, n_lanes); // 1 for A, -1 for B

for (t in trials) {
  vector[n_lanes] preference = value_a - value_b + kappa .* last_choice;
  #include choose.stan
  vector[n_lanes] error = minus_chosen(outcome[t], chose_a[t], value_a, chose_b[t], value_b);
  value_a += chose_a[t] .* eta .* error;
  value_b += chose_b[t] .* eta .* error;
  last_choice = choice[t] + (1 - answered[t]) .* last_choice;
  #include record.stan
}

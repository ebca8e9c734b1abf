// Experience-weighted attraction (Crawley et al. 2020). For the chosen option,
//   eq. 4:  n' = rho * n + 1
//   eq. 5:  V' = (phi * n * V + O) / n',  which for payoff = n * V is  payoff' = phi * payoff + O.
vector[n_lanes] payoff_a = rep_vector(0, n_lanes);
vector[n_lanes] payoff_b = rep_vector(0, n_lanes);
// Experience starts a hair above 0, so that an untried option's value is 0 and not 0 / 0.
vector[n_lanes] n_a = rep_vector(machine_precision(), n_lanes);
vector[n_lanes] n_b = rep_vector(machine_precision(), n_lanes);

for (t in trials) {
  vector[n_lanes] value_a = payoff_a ./ n_a;
  vector[n_lanes] value_b = payoff_b ./ n_b;
  vector[n_lanes] preference = value_a - value_b;
  #include choose.stan
  n_a = if_chosen(chose_a[t], rho) .* n_a + chose_a[t];
  n_b = if_chosen(chose_b[t], rho) .* n_b + chose_b[t];
  payoff_a = if_chosen(chose_a[t], phi) .* payoff_a + chose_a[t] .* outcome[t];
  payoff_b = if_chosen(chose_b[t], phi) .* payoff_b + chose_b[t] .* outcome[t];
  #include record.stan
}

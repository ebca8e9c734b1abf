// Counterfactual update: the chosen value moves toward the outcome and the other toward its
// opposite (Crawley et al. 2020, eqs. 1 and 2). So V_B = -V_A throughout, and their difference
// is the whole state.
vector[n_lanes] preference = rep_vector(0, n_lanes);

for (t in trials) {
  #include choose.stan
  vector[n_lanes] error = fma(-answered[t], preference, 2 * evidence_for_a[t]);
  preference = preference + eta .* error;
  #include record.stan
}

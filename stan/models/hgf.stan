// Binary three-level hierarchical Gaussian filter (Weiss et al. 2021), with the update of the
// enhanced HGF, whose variances stay positive. m are means and s are variances; kappa is 1.
vector[n_lanes] m2 = rep_vector(0, n_lanes);
vector[n_lanes] m3 = rep_vector(1, n_lanes);
vector[n_lanes] s2 = rep_vector(0.001, n_lanes);
vector[n_lanes] s3 = rep_vector(0.001, n_lanes);
vector[n_lanes] theta = exp(log_theta);
// The step variance v = exp(m3 + omega) can overflow, so its inverse is used:
// w = v / (s2 + v), and the predicted precision 1 / (s2 + v) is w / v.
vector[n_lanes] minus_omega = -omega;
vector[n_lanes] inverse_v = exp(minus_omega - m3);

for (t in trials) {
  // The belief that A wins: sigmoid(m2), kept within [0.001, 0.999].
  vector[n_lanes] p = inv(1 + exp(-clamp(m2, logit(0.999))));
  vector[n_lanes] preference = fma(2, p, -1);
  #include choose.stan
  vector[n_lanes] error = fma(-answered[t], p, 0.5 * (answered[t] + evidence_for_a[t]));

  // Level 2.
  vector[n_lanes] w = inv(s2 .* inverse_v + 1);
  vector[n_lanes] precision = w .* inverse_v;
  vector[n_lanes] new_s2 = inv(p .* (1 - p) + precision);
  vector[n_lanes] step2 = new_s2 .* error;
  vector[n_lanes] surprise = step2 .* step2 + new_s2;
  m2 += step2;

  // Level 3: the mean first, then the variance at that new mean.
  vector[n_lanes] predicted_s3 = answered[t] .* theta + s3;
  vector[n_lanes] volatility_error = fma(surprise, precision, -1);
  m3 = (0.5 * answered[t]) .* (predicted_s3 .* w .* volatility_error) + m3;
  inverse_v = exp(minus_omega - m3);
  w = inv(s2 .* inverse_v + 1);
  vector[n_lanes] new_error = fma(surprise .* w, inverse_v, -1);
  vector[n_lanes] gain = w .* (fma(2, w, -1) .* new_error + w);
  // (gain + |gain|) / 4 is max(0, gain / 2).
  s3 = inv((0.25 * answered[t]) .* (gain + abs(gain)) + inv(predicted_s3));
  s2 = answered[t] .* (new_s2 - s2) + s2;
  #include record.stan
}

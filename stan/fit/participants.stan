// Participants' effects on the probit scale are mean + A z, with z ~ N(0, I) and A the
// population factor. The sampler moves in `standardised`, which would be N(0, I) whatever the
// population if each likelihood were the pilot's Gaussian exp(h'x - x'Jx / 2):
//   L L' = I + A'JA,   z = L'^-1 (standardised + L^-1 A'(h - J mean)).
// This is only a change of variables, so a poor pilot costs speed and never accuracy.
// J = h = 0 gives the plain non-centred form. Each column runs over participants.
matrix[n_participants, n_effects] prior_mean;
matrix[n_participants, n_effects] pull; // h - J mean
matrix[n_participants, cell[n_effects, n_effects]] lower_factor; // L[i, j] is column cell[i, j]
matrix[n_participants, n_effects] solved;

for (i in 1:n_effects) {
  vector[n_participants] total = rep_vector(population_mu[i], n_participants);
  for (k in 1:n_covariates) {
    total = fma(population_slope[parameter_of[i], k], covariates[k], total);
  }
  prior_mean[:, i] = total;
}
for (i in 1:n_effects) {
  vector[n_participants] total = fma(-pilot_precision[i, 1], prior_mean[:, 1], pilot_shift[i]);
  for (j in 2:n_effects) {
    total = fma(-pilot_precision[i, j], prior_mean[:, j], total);
  }
  pull[:, i] = total;
}

// Cholesky factorisation and forward substitution, row by row.
for (i in 1:n_effects) {
  vector[n_participants] residual = population_factor[i, i] * pull[:, i];
  for (k in (i + 1):block_end[i]) {
    residual = fma(population_factor[k, i], pull[:, k], residual);
  }
  for (j in 1:i) {
    vector[n_participants] entry = rep_vector(identity[i, j], n_participants);
    for (k in i:block_end[i]) {
      for (l in j:block_end[j]) {
        real weight = population_factor[k, i] * population_factor[l, j];
        entry = fma(weight, pilot_precision[k, l], entry);
      }
    }
    for (k in 1:(j - 1)) {
      entry -= lower_factor[:, cell[i, k]] .* lower_factor[:, cell[j, k]];
    }
    if (j < i) {
      lower_factor[:, cell[i, j]] = entry ./ lower_factor[:, cell[j, j]];
      residual -= lower_factor[:, cell[i, j]] .* solved[:, j];
    } else {
      lower_factor[:, cell[i, i]] = sqrt(entry);
    }
  }
  solved[:, i] = residual ./ lower_factor[:, cell[i, i]];
}

// Back substitution turns `solved` into z.
for (back in 1:n_effects) {
  int i = n_effects + 1 - back;
  vector[n_participants] residual = solved[:, i] + standardised[:, i];
  for (j in (i + 1):n_effects) {
    residual -= lower_factor[:, cell[j, i]] .* solved[:, j];
  }
  solved[:, i] = residual ./ lower_factor[:, cell[i, i]];
  participant_log_density -= 0.5 * dot_self(solved[:, i]) + sum(log(lower_factor[:, cell[i, i]]));
}
for (i in 1:n_effects) {
  vector[n_participants] effect = prior_mean[:, i];
  for (k in block_start[i]:i) {
    effect = fma(population_factor[i, k], solved[:, k], effect);
  }
  effects[((i - 1) * n_participants + 1):(i * n_participants)] = effect;
}

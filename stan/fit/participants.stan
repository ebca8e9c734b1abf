// Participants' effects on the probit scale are x = mean + A z, with z ~ N(0, I) and A the
// population factor. The sampler moves in `standardised`, which would be N(0, I) whatever the
// population if each likelihood were the pilot's Gaussian exp(h'x - x'Jx / 2):
//   L'L = I + A'JA,   z = L^-1 (standardised + L'^-1 A'(h - J mean)),   L lower triangular.
// This is only a change of variables, so a poor pilot costs speed and never accuracy.
// J = h = 0 gives the plain non-centred form. Each column runs over participants.
matrix[n_participants, n_effects] prior_mean;
matrix[n_participants, n_effects] pull; // h - J mean
matrix[n_participants, cell[n_effects, n_effects]] lower_factor; // L[i, j] is column cell[i, j]
matrix[n_participants, n_effects] solved;
matrix[n_participants, n_effects] straight_z;
matrix[n_participants, n_effects] bent_z;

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

// Factorisation and the inner solve, from the last effect to the first.
for (back in 1:n_effects) {
  int i = n_effects + 1 - back;
  vector[n_participants] residual = population_factor[i, i] * pull[:, i];
  for (k in (i + 1):block_end[i]) {
    residual = fma(population_factor[k, i], pull[:, k], residual);
  }
  for (further_back in 1:back) {
    int j = n_effects + 1 - further_back;
    vector[n_participants] entry = rep_vector(identity[i, j], n_participants);
    for (k in i:block_end[i]) {
      for (l in j:block_end[j]) {
        real weight = population_factor[k, i] * population_factor[l, j];
        entry = fma(weight, pilot_precision[k, l], entry);
      }
    }
    for (k in (j + 1):n_effects) {
      entry -= lower_factor[:, cell[k, i]] .* lower_factor[:, cell[k, j]];
    }
    if (j > i) {
      lower_factor[:, cell[j, i]] = entry ./ lower_factor[:, cell[j, j]];
      residual -= lower_factor[:, cell[j, i]] .* solved[:, j];
    } else {
      lower_factor[:, cell[i, i]] = sqrt(entry);
    }
  }
  solved[:, i] = residual ./ lower_factor[:, cell[i, i]];
}

// The outer solve. A likelihood responds to Phi(x) and not to x, which curves its ridges, so
// later parameters see an earlier one as the line through Phi(x) that best matches x.
for (i in 1:n_effects) {
  vector[n_participants] residual = solved[:, i] + standardised[:, i];
  for (j in 1:(block_start[i] - 1)) {
    residual -= lower_factor[:, cell[i, j]] .* bent_z[:, j];
  }
  vector[n_participants] effect = prior_mean[:, i];
  for (j in block_start[i]:(i - 1)) {
    residual -= lower_factor[:, cell[i, j]] .* straight_z[:, j];
    effect = fma(population_factor[i, j], straight_z[:, j], effect);
  }
  vector[n_participants] z = residual ./ lower_factor[:, cell[i, i]];
  vector[n_participants] share = Phi(fma(population_factor[i, i], z, effect));
  straight_z[:, i] = z;
  share_of_range[((i - 1) * n_participants + 1):(i * n_participants)] = share;
  participant_log_density -= 0.5 * dot_self(z) + sum(log(lower_factor[:, cell[i, i]]));

  vector[n_participants] bent = fma(bend_slope[i], share, bend_intercept[i]) - prior_mean[:, i];
  for (j in block_start[i]:(i - 1)) {
    bent = fma(-population_factor[i, j], bent_z[:, j], bent);
  }
  bent_z[:, i] = inv(population_factor[i, i]) * bent;
}

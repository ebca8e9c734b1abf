// The population, once for all models: the log posterior and its gradient, in plain numbers.
// inference/density.py lays out `numbers`, and inference/hierarchy.py says where each effect sits.
//
// A participant's effects on the probit scale are x = mean + A z, with z ~ N(0, I) and A the
// population's Cholesky factor. The sampler moves in u, which would be N(0, I) whatever the
// population if the participant's likelihood were the guide's Gaussian exp(h'x - x'Jx / 2):
//   L L' = I + A'JA,   w = L^-1 A'(h - J mean),   z = L'^-1 (w + u).
// This is only a change of variables, so a poor guide costs speed and never accuracy.
// J = h = 0 gives the plain non-centred form.
//
// Within each parameter's conditions, A's columns are in reverse order. That makes the map from u
// to x triangular. Otherwise it would spin u round whenever a correlation crosses zero.
//
// Matrices have a row for each participant. Entry (j, k) of a participant's own matrix is in
// column at[j] + k. A name that starts with d_ holds the log posterior's slope in that variable.
// The turns of a loop over i must not depend on one another.
functions {
  vector call_likelihood(vector effects, vector numbers, int size);

  // L^-1 b for each participant. The diagonal of `factor` holds the inverse of L's.
  matrix solve_lower(matrix factor, matrix b) {
    matrix[rows(b), cols(b)] x = b;
    for (j in 1:cols(b)) {
      int at = (j - 1) * cols(b);
      for (k in 1:(j - 1)) for (i in 1:rows(b)) x[i, j] -= factor[i, at + k] * x[i, k];
      for (i in 1:rows(b)) x[i, j] *= factor[i, at + j];
    }
    return x;
  }

  // L'^-1 b, likewise.
  matrix solve_upper(matrix factor, matrix b) {
    matrix[rows(b), cols(b)] x = b;
    for (back in 1:cols(b)) {
      int j = cols(b) + 1 - back;
      int at = (j - 1) * cols(b);
      for (i in 1:rows(b)) x[i, j] *= factor[i, at + j];
      for (k in 1:(j - 1)) for (i in 1:rows(b)) x[i, k] -= factor[i, at + k] * x[i, j];
    }
    return x;
  }

  // The log posterior and its gradient, or else the participants' effects.
  vector hierarchy(data vector point, data vector numbers, int wants_density) {
    int next = to_int(numbers[rows(numbers)]); // the likelihood's numbers come first
    int n_people = to_int(numbers[next + 1]);
    int n = to_int(numbers[next + 2]); // with padding, to fill the processor's vectors
    int n_effects = to_int(numbers[next + 3]);
    int n_covariates = to_int(numbers[next + 4]);
    int n_normal = to_int(numbers[next + 5]);
    int guess_at = to_int(numbers[next + 6]); // 0 where the share is fixed
    real guess_share = numbers[next + 7];
    int n_lanes = to_int(numbers[next + 8]);
    int n_population = rows(point) - n_people * n_effects;
    next += 8;
    // For each effect: the first and last that it correlates with, and its places in `population`.
    array[n_effects] int first, last, mirror, mu_at, sigma_at, slopes_at, partials_at, at;
    for (j in 1:n_effects) {
      first[j] = to_int(numbers[next + 1]);
      last[j] = to_int(numbers[next + 2]);
      mu_at[j] = to_int(numbers[next + 3]);
      sigma_at[j] = to_int(numbers[next + 4]);
      slopes_at[j] = to_int(numbers[next + 5]);
      partials_at[j] = to_int(numbers[next + 6]);
      mirror[j] = first[j] + last[j] - j;
      at[j] = (j - 1) * n_effects;
      next += 6;
    }
    int prior = next; // two numbers for each variable of the population
    int centre = prior + 2 * n_population;
    int whitening = centre + n_population;
    int covariates = whitening + n_population * n_population;
    int scale = covariates + n * n_covariates;
    int limit = scale + n * n_effects;
    int h = limit + n * n_effects;
    int J = h + n * n_effects;

    vector[n_population] population = segment(numbers, centre + 1, n_population);
    for (k in 1:n_population) for (j in 1:n_population) {
      population[j] += numbers[whitening + (k - 1) * n_population + j] * point[k];
    }
    // A is sigma times the Cholesky factor of the correlations. Sigma is signed, which lets the
    // sampler pass through zero. The partial correlations are tanh of their variables.
    matrix[n_effects, n_effects] unit = rep_matrix(0, n_effects, n_effects);
    matrix[n_effects, n_effects] A = unit;
    for (j in 1:n_effects) {
      unit[j, j] = 1;
      for (k in first[j]:(j - 1)) {
        unit[j, k] = unit[j, j] * tanh(population[partials_at[j] + k]);
        unit[j, j] /= cosh(population[partials_at[j] + k]);
      }
      for (k in first[j]:j) A[j, mirror[k]] = population[sigma_at[j]] * unit[j, k];
    }

    matrix[n, n_effects] x, pull; // the mean at first; h - J mean
    for (j in 1:n_effects) {
      real mu = population[mu_at[j]];
      for (i in 1:n) x[i, j] = mu;
      for (k in 1:n_covariates) {
        real slope = population[slopes_at[j] + k];
        for (i in 1:n) x[i, j] += slope * numbers[covariates + (k - 1) * n + i];
      }
    }
    matrix[n, n_effects * n_effects] JA = rep_matrix(0, n, n_effects * n_effects);
    for (j in 1:n_effects) {
      for (i in 1:n) pull[i, j] = numbers[h + (j - 1) * n + i];
      for (l in 1:n_effects) {
        int entry = J + (at[j] + l - 1) * n;
        for (i in 1:n) pull[i, j] -= numbers[entry + i] * x[i, l];
        for (k in mirror[l]:last[l]) {
          real a = A[l, k];
          int jk = at[j] + k;
          for (i in 1:n) JA[i, jk] += numbers[entry + i] * a;
        }
      }
    }
    matrix[n, n_effects * n_effects] L = rep_matrix(0, n, n_effects * n_effects);
    matrix[n, n_effects] w = rep_matrix(0, n, n_effects);
    vector[n] volume = ones_vector(n);
    for (j in 1:n_effects) {
      for (k in 1:j) {
        int jk = at[j] + k;
        int kk = at[k] + k;
        for (l in mirror[j]:last[j]) {
          real a = A[l, j];
          int lk = at[l] + k;
          for (i in 1:n) L[i, jk] += a * JA[i, lk];
          if (k == j) for (i in 1:n) w[i, j] += a * pull[i, l];
        }
        for (l in 1:(k - 1)) for (i in 1:n) L[i, jk] -= L[i, jk - k + l] * L[i, kk - k + l];
        if (k < j) {
          for (i in 1:n) L[i, jk] *= L[i, kk];
        } else {
          for (i in 1:n) L[i, kk] = 1 / sqrt(1 + L[i, kk]);
          for (i in 1:n) volume[i] *= L[i, kk];
        }
      }
    }
    w = solve_lower(L, w);
    matrix[n, n_effects] z = w;
    for (j in 1:n_effects) for (i in 1:n_people) {
      z[i, j] += numbers[scale + (j - 1) * n + i] * point[n_population + (j - 1) * n_people + i];
    }
    z = solve_upper(L, z);
    vector[n_people * n_effects + 1] effects;
    for (j in 1:n_effects) {
      for (k in mirror[j]:last[j]) {
        real a = A[j, k];
        for (i in 1:n) x[i, j] += a * z[i, k];
      }
      for (i in 1:n_people) effects[(j - 1) * n_people + i] = x[i, j];
    }
    if (guess_at) guess_share = inv_logit(population[guess_at]);
    effects[n_people * n_effects + 1] = guess_share;
    if (!wants_density) return effects;

    vector[n_lanes + rows(effects)] scored = call_likelihood(effects, numbers, n_lanes + rows(effects));
    vector[1 + rows(point)] found = zeros_vector(1 + rows(point));
    found[1] = sum(head(scored, n_lanes)) - 0.5 * sum(square(z)) + sum(log(volume));
    vector[n_population] d_population;
    for (j in 1:n_population) {
      real a = numbers[prior + 2 * j - 1];
      real b = numbers[prior + 2 * j];
      if (j <= n_normal) { // normal, with location a and scale b
        found[1] -= 0.5 * square((population[j] - a) / b);
        d_population[j] = (a - population[j]) / square(b);
      } else { // beta(a, b) on the share of guesses, or on a partial correlation moved to (0, 1)
        real rate = j == guess_at ? 1 : 2;
        found[1] += a * log_inv_logit(rate * population[j]) + b * log1m_inv_logit(rate * population[j]);
        d_population[j] = rate * (a - (a + b) * inv_logit(rate * population[j]));
      }
    }
    if (guess_at) d_population[guess_at] += scored[rows(scored)] * guess_share * (1 - guess_share);

    // The same steps in reverse.
    matrix[n, n_effects] d_x = rep_matrix(0, n, n_effects);
    matrix[n, n_effects] d_u = -z;
    for (j in 1:n_effects) {
      // The sampler stays exact under any force, since it weighs points by their true density.
      for (i in 1:n_people) {
        real slope = scored[n_lanes + (j - 1) * n_people + i];
        real most = numbers[limit + (j - 1) * n + i];
        d_x[i, j] = slope > most ? most : (slope < -most ? -most : slope);
      }
      for (k in mirror[j]:last[j]) {
        real a = A[j, k];
        for (i in 1:n) d_u[i, k] += a * d_x[i, j];
      }
    }
    d_u = solve_lower(L, d_u);
    matrix[n, n_effects] d_pulled = solve_upper(L, d_u); // in A'(h - J mean)
    matrix[n, n_effects * n_effects] d_L;
    for (j in 1:n_effects) {
      int row = at[j];
      for (i in 1:n_people) {
        found[1 + n_population + (j - 1) * n_people + i] = numbers[scale + (j - 1) * n + i] * d_u[i, j];
      }
      for (k in 1:j) for (i in 1:n) d_L[i, row + k] = -z[i, j] * d_u[i, k] - d_pulled[i, j] * w[i, k];
      for (i in 1:n) d_L[i, row + j] -= L[i, row + j];
    }
    matrix[n_effects, n_effects] d_A = rep_matrix(0, n_effects, n_effects);
    for (back in 1:n_effects) for (further in back:n_effects) {
      int j = n_effects + 1 - back;
      int k = n_effects + 1 - further;
      int jk = at[j] + k;
      int kk = at[k] + k;
      real half = k == j ? 0.5 : 1;
      for (i in 1:n) d_L[i, jk] *= half * L[i, kk]; // now the slope in entry (j, k) of A'JA
      if (k < j) for (i in 1:n) d_L[i, kk] -= d_L[i, jk] * L[i, jk];
      for (l in 1:(k - 1)) {
        for (i in 1:n) d_L[i, jk - k + l] -= d_L[i, jk] * L[i, kk - k + l];
        for (i in 1:n) d_L[i, kk - k + l] -= d_L[i, jk] * L[i, jk - k + l];
      }
      for (l in mirror[j]:last[j]) d_A[l, j] += dot_product(d_L[:, jk], JA[:, at[l] + k]);
      for (l in mirror[k]:last[k]) d_A[l, k] += dot_product(d_L[:, jk], JA[:, at[l] + j]);
    }
    for (j in 1:n_effects) {
      int row = at[j];
      real later = 0; // the part of row j to the right of entry k
      for (back in first[j]:j) {
        int k = j + first[j] - back;
        int m = mirror[k];
        d_A[j, m] += dot_product(d_x[:, j], z[:, m]) + dot_product(pull[:, j], d_pulled[:, m]);
        d_population[sigma_at[j]] += d_A[j, m] * unit[j, k];
        if (k < j) {
          real partial = population[partials_at[j] + k];
          real unexplained = population[sigma_at[j]] * norm2(unit[j, k:j]);
          d_population[partials_at[j] + k] += d_A[j, m] * unexplained / square(cosh(partial)) - tanh(partial) * later;
        }
        later += d_A[j, m] * A[j, m];
      }
      for (k in 1:n_effects) for (i in 1:n) d_x[i, j] -= JA[i, row + k] * d_pulled[i, k]; // now in the mean
      d_population[mu_at[j]] += sum(d_x[:, j]);
      for (k in 1:n_covariates) {
        d_population[slopes_at[j] + k] += dot_product(d_x[:, j], segment(numbers, covariates + (k - 1) * n + 1, n));
      }
    }
    for (k in 1:n_population) {
      found[1 + k] = dot_product(d_population, segment(numbers, whitening + (k - 1) * n_population + 1, n_population));
    }
    return found;
  }
}

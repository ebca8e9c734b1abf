// Fits a learning rule hierarchically. An effect is one free parameter in one condition.
functions {
  #include functions.stan
  #include grid.stan
}
data {
  // Series run side by side as the lanes of vectors, in blocks of similar length.
  int n_lanes;
  int n_blocks;
  int n_steps;
  array[n_blocks + 1] int block_edges;
  array[n_steps] vector[n_lanes] choice; // 1 for A, -1 for B, 0 for a miss or padding
  array[n_steps] vector[n_lanes] outcome; // 1 for a win, -1 for a loss, 0 likewise

  int uses_grid; // how the likelihood's gradient is found: see grid.stan

  int n_parameters;
  vector[n_parameters] range_low;
  vector[n_parameters] range_width; // 0 fixes a parameter
  array[n_blocks, n_parameters, n_lanes] int effect_of_lane;

  int n_participants;
  int n_free;
  int n_conditions;
  int n_covariates;
  array[n_covariates] vector[n_participants] covariates;

  // The population vector: mu, sigma and slopes, which have normal priors, and then the inverse
  // tanh of partial correlations, whose beta priors make up an LKJ prior.
  int n_normal;
  int n_partial;
  vector[n_normal] prior_location;
  vector[n_normal] prior_scale;
  vector[n_partial] partial_shape;

  vector[n_normal + n_partial] pilot_mode;
  matrix[n_normal + n_partial, n_normal + n_partial] pilot_factor;
  array[n_free * n_conditions] vector[n_participants] pilot_shift, bend_intercept, bend_slope;
  array[n_free * n_conditions, n_free * n_conditions] vector[n_participants] pilot_precision;
}
transformed data {
  array[n_steps] int all_steps = linspaced_int_array(n_steps, 1, n_steps);
  int n_effects = n_free * n_conditions;
  array[n_effects] int parameter_of, block_start, block_end;
  array[n_effects, n_effects] int cell;
  matrix[n_effects, n_effects] identity = identity_matrix(n_effects);
  for (i in 1:n_effects) {
    for (j in 1:i) {
      cell[i, j] = (i * (i - 1)) %/% 2 + j;
    }
    parameter_of[i] = (i - 1) %/% n_conditions + 1;
    block_end[i] = parameter_of[i] * n_conditions;
    block_start[i] = block_end[i] - n_conditions + 1;
  }

  array[n_steps] vector[n_lanes] answered, chose_a, chose_b, won, evidence_for_a;
  array[n_steps] vector[n_lanes] sign_against_choice;
  real unanswered_log_density = 0; // a lane without a choice scores log(1/2), which is given back
  for (t in 1:n_steps) {
    #include trial.stan
    sign_against_choice[t] = -choice[t];
    unanswered_log_density -= log(2) * (n_lanes - sum(answered[t]));
  }
}
parameters {
  vector[n_normal + n_partial] whitened;
  matrix[n_participants, n_effects] standardised;
}
transformed parameters {
  array[n_normal + n_partial] real population = to_array_1d(pilot_mode + pilot_factor * whitened);
  vector[n_effects * n_participants] share_of_range; // Phi of each effect
  real participant_log_density = 0;
  {
    #include population.stan
    #include participants.stan
  }
}
model {
  population[1:n_normal] ~ normal(prior_location, prior_scale);
  for (k in 1:n_partial) {
    target += -2 * partial_shape[k] * log(cosh(population[n_normal + k]));
  }
  target += participant_log_density - unanswered_log_density;

  if (uses_grid) {
    array[n_effects * n_participants] real shares;
    for (i in 1:size(shares)) {
      shares[i] = sum(share_of_range[i:i]); // share_of_range[i] would lose the fast vectors
    }
    target += grid_log_likelihood(
        shares, range_low, range_width, effect_of_lane, block_edges,
        choice, outcome, answered, chose_a, chose_b, won, evidence_for_a, sign_against_choice);
  } else {
    for (lane_block in 1:n_blocks) {
      int block_length = block_edges[lane_block + 1] - block_edges[lane_block];
      array[block_length] int trials = all_steps[(block_edges[lane_block] + 1):block_edges[lane_block + 1]];
      matrix[n_lanes, n_parameters] lane_parameters;
      for (k in 1:n_parameters) {
        vector[n_lanes] share = share_of_range[effect_of_lane[lane_block, k]];
        lane_parameters[:, k] = fma(range_width[k], share, range_low[k]);
      }
      #include likelihood.stan
      target += sum(lane_log_likelihood);
    }
  }
}

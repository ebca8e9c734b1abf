// The population's parameters and their priors, from their whitened form.
array[n_effects] real population_mu;
array[n_free, n_covariates] real population_slope;
// Lower Cholesky factor of the effects' covariance: a block of conditions for each parameter.
array[n_effects, n_effects] real population_factor;
{
  int next = 2 * n_effects;
  for (free in 1:n_free) {
    for (covariate in 1:n_covariates) {
      next += 1;
      population_slope[free, covariate] = population[next];
    }
  }
  for (effect in 1:n_effects) {
    population_mu[effect] = population[effect];
    // Sigma is signed, which lets the sampler pass through zero.
    real unexplained = population[n_effects + effect];
    for (earlier in block_start[effect]:(effect - 1)) {
      next += 1;
      // Partial correlations with these weights give the correlation matrix an LKJ prior.
      population_factor[effect, earlier] = unexplained * tanh(population[next]);
      unexplained /= cosh(population[next]);
    }
    population_factor[effect, effect] = unexplained;
  }
}

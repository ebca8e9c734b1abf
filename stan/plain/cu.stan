// CU: counterfactual update
// Crawley et al. 2020
// A hierarchical fit to one group, written by `flexfit show` from the model's card.
functions {
  // Of one series: a participant's trials from a fresh start.
  real log_likelihood(array[] int choices, array[] real outcomes,
                      real eta, real beta, real alpha) {
    int K = 2;  // options
    real total = 0;
    vector[K] V = rep_vector(0, K);
    for (trial in 1:size(choices)) {
      if (choices[trial] == 0) continue;  // a miss changes nothing
      vector[K] value = V;
      vector[K] utility = beta * (value + [0, alpha]');
      total += categorical_logit_lpmf(choices[trial] | utility);

      array[K] int chosen = one_hot_int_array(K, choices[trial]);
      real outcome = outcomes[trial];
      for (k in 1:K) {
        if (chosen[k]) {
          V[k] += eta * (outcome - V[k]);  // eq. 1
        } else {
          V[k] += eta * (-outcome - V[k]);  // eq. 2
        }
      }
    }
    return total;
  }
}
data {
  int<lower=1> n_participants;
  int<lower=1> n_series;
  array[n_series] int<lower=1, upper=n_participants> participant;
  array[n_series] int<lower=1> n_trials;
  // The trials of all series, one series after another.
  array[sum(n_trials)] int<lower=0, upper=2> choice;  // 1 for A, 2 for B, 0 for a miss
  array[sum(n_trials)] real outcome;  // 1 for a win, -1 for a loss
}
transformed data {
  array[n_series] int ends = cumulative_sum(n_trials);
}
parameters {
  // The population's centres and spreads, and each participant's place in it, on the probit scale.
  vector[3] mu;
  vector<lower=0>[3] sigma;
  array[3] vector[n_participants] z;
}
transformed parameters {
  // η: learning rate
  vector[n_participants] eta = Phi(mu[1] + sigma[1] * z[1]);
  // β: value sensitivity
  vector[n_participants] beta = 5 * Phi(mu[2] + sigma[2] * z[2]);
  // α: bias toward option B
  vector[n_participants] alpha = -0.5 + Phi(mu[3] + sigma[3] * z[3]);
}
model {
  mu[1] ~ normal(0, 1);
  sigma[1] ~ normal(0, 1);
  z[1] ~ std_normal();
  mu[2] ~ normal(0, 1);
  sigma[2] ~ normal(0, 1);
  z[2] ~ std_normal();
  mu[3] ~ normal(0, 1);
  sigma[3] ~ normal(0, 1);
  z[3] ~ std_normal();
  for (s in 1:n_series) {
    int i = participant[s];
    int from = ends[s] - n_trials[s] + 1;
    target += log_likelihood(choice[from:ends[s]], outcome[from:ends[s]],
                             eta[i], beta[i], alpha[i]);
  }
}
generated quantities {
  // The population's means.
  real mean_eta = Phi(mu[1] / sqrt(1 + square(sigma[1])));
  real mean_beta = 5 * Phi(mu[2] / sqrt(1 + square(sigma[2])));
  real mean_alpha = -0.5 + Phi(mu[3] / sqrt(1 + square(sigma[3])));
}

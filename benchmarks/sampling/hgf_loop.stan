// The HGF as it is usually written: a loop over each participant's trials, with scalars.
data {
  int N, T;
  array[N] int Tsubj;
  array[N, T] int choice; // 1 for A, 2 for B
  array[N, T] real outcome;
}
parameters {
  vector[3] mu;
  vector<lower=0>[3] sigma;
  matrix[3, N] z;
}
model {
  mu ~ std_normal();
  sigma ~ std_normal();
  to_vector(z) ~ std_normal();
  for (i in 1:N) {
    vector[3] share = Phi(mu + sigma .* z[:, i]);
    real omega = -7 + 6 * share[1], beta = 20 * share[2], alpha = share[3] - 0.5;
    real m2 = 0, m3 = 1, s2 = 0.001, s3 = 0.001;
    for (t in 1:Tsubj[i]) {
      real p = fmin(fmax(inv_logit(m2), 0.001), 0.999);
      (choice[i, t] == 1) ~ bernoulli_logit(beta * (2 * p - 1 - alpha));
      int u = (choice[i, t] == 1) == (outcome[i, t] > 0);
      real v = exp(m3 + omega);
      real new_s2 = inv(inv(s2 + v) + p * (1 - p));
      real step2 = new_s2 * (u - p);
      real surprise = new_s2 + square(step2);
      real q = inv(s3 + 0.03);
      m3 += v / (s2 + v) * (surprise / (s2 + v) - 1) / (2 * q);
      v = exp(m3 + omega);
      real w = v / (s2 + v);
      s3 = inv(q + fmax(0, w * (w + (2 * w - 1) * (surprise / (s2 + v) - 1)) / 2));
      m2 += step2;
      s2 = new_s2;
    }
  }
}

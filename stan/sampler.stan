// What CmdStan samples, for every model. The density and its gradient come from hierarchy.stan and
// the model's kernel, which are compiled for the processor at hand. This program is not.
functions {
  real log_density(vector point, data vector numbers);
}
data {
  int n_variables;
  int n_numbers;
  vector[n_numbers] numbers;
}
parameters {
  vector[n_variables] point;
}
model {
  target += log_density(point, numbers);
}

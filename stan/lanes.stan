// Runs the learning rule over one block of lanes.
#include parameters.stan
vector[n_lanes] choice_bias = -beta .* alpha;
#include rule.stan

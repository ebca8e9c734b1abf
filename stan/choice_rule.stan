// logit P(A) = beta * (preference - alpha) (Crawley et al. 2020, eq. 6), in one operation.
vector[n_lanes] logit_of_a = beta .* preference + choice_bias;

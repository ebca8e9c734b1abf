// Uniform numbers for the lanes: one each, or one for all where a run is repeated.
vector noise_rng(int n_lanes, int n_repetitions) {
  if (n_repetitions > 1) {
    return rep_vector(uniform_rng(0, 1), n_lanes);
  }
  return to_vector(uniform_rng(zeros_vector(n_lanes), 1));
}

// 1 where the noise is below the chance, else 0.
vector below(vector noise, vector chance) {
  return abs(ceil(chance - noise));
}

vector block_length_rng(int n_lanes, int n_repetitions, array[] int limits) {
  return limits[1] + floor((limits[2] - limits[1] + 1) * noise_rng(n_lanes, n_repetitions));
}

// Functions for learning rules. Each keeps Stan's fast vectors, which fmin and fmax would lose.

// x minus the value of the chosen option, or x itself on a miss.
vector minus_chosen(data vector x, data vector chose_a, vector value_a, data vector chose_b,
                    vector value_b) {
  return fma(-chose_a, value_a, fma(-chose_b, value_b, x));
}

// `factor` in the lanes where `chosen` is 1, and 1 in the others.
vector if_chosen(data vector chosen, vector factor) {
  return chosen .* factor + (1 - chosen);
}

// x, held within [-bound, bound].
vector clamp(vector x, data real bound) {
  return 0.5 * (abs(x + bound) - abs(x - bound));
}

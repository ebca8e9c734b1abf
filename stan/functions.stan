// Functions for learning rules. Each keeps Stan's fast vectors, which fmin and fmax would lose.

// `factor` in the lanes where `chosen` is 1, and 1 in the others.
vector if_chosen(data vector chosen, vector factor) {
  return chosen .* factor + (1 - chosen);
}

// x, held within [-bound, bound].
vector clamp(vector x, data real bound) {
  return 0.5 * (abs(x + bound) - abs(x - bound));
}

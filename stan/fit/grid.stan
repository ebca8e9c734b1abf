// The log likelihood of a large group. Stan differentiates by recording every operation, and here
// that record would outgrow the processor's cache. But a lane depends on only a few parameters.
// So its log likelihood is computed in plain numbers, on a grid of 2^30 steps across each range,
// and joined up by straight lines, which Stan can differentiate in no time.
//
// The two functions share a name because stanc would otherwise inline them, and record it all.

// Of a block's lanes, each at its own point of the grid.
vector grid_log_likelihood(array[,] int grid_point, data vector grid_origin, data vector grid_step,
                           array[] int trials,
                           data array[] vector choice, data array[] vector outcome,
                           data array[] vector answered, data array[] vector chose_a,
                           data array[] vector chose_b, data array[] vector won,
                           data array[] vector evidence_for_a,
                           data array[] vector sign_against_choice) {
  int n_lanes = size(grid_point[1]);
  matrix[n_lanes, size(grid_point)] lane_parameters;
  for (k in 1:size(grid_point)) {
    lane_parameters[:, k] = grid_origin[k] + grid_step[k] * to_vector(grid_point[k]);
  }
  #include likelihood.stan
  return lane_log_likelihood;
}

// Of everyone, given each effect's share of its range.
real grid_log_likelihood(array[] real share, data vector range_low, data vector range_width,
                         array[,,] int effect_of_lane, array[] int block_edges,
                         data array[] vector choice, data array[] vector outcome,
                         data array[] vector answered, data array[] vector chose_a,
                         data array[] vector chose_b, data array[] vector won,
                         data array[] vector evidence_for_a,
                         data array[] vector sign_against_choice) {
  // The points are 1 to 2^30 + 1, so that none lies on the edge of a range.
  int n_intervals = 1073741824 + 2;
  vector[size(share)] position = n_intervals * to_vector(share);
  // Rounded down bit by bit, since only a comparison turns a parameter into a plain number.
  array[size(share)] int below = ones_int_array(size(share));
  int bit = n_intervals %/% 2 - 1;
  while (bit > 0) {
    for (i in 1:size(share)) {
      below[i] += bit * (position[i] >= below[i] + bit);
    }
    bit = bit %/% 2;
  }

  real total = 0;
  for (lane_block in 1:size(effect_of_lane)) {
    int first = block_edges[lane_block] + 1;
    int last = block_edges[lane_block + 1];
    array[last - first + 1] int trials = linspaced_int_array(last - first + 1, first, last);
    int n_parameters = rows(range_low);
    int n_lanes = size(effect_of_lane[1, 1]);
    array[n_parameters, n_lanes] int point;
    for (k in 1:n_parameters) {
      point[k] = below[effect_of_lane[lane_block, k]];
    }
    vector[n_lanes] height = grid_log_likelihood(
        point, range_low, range_width / n_intervals, trials,
        choice, outcome, answered, chose_a, chose_b, won, evidence_for_a, sign_against_choice);
    total += sum(height);
    for (k in 1:n_parameters) {
      if (range_width[k] > 0) {
        array[n_parameters, n_lanes] int next = point;
        for (lane in 1:n_lanes) {
          next[k, lane] += 1;
        }
        vector[n_lanes] next_height = grid_log_likelihood(
            next, range_low, range_width / n_intervals, trials,
            choice, outcome, answered, chose_a, chose_b, won, evidence_for_a, sign_against_choice);
        vector[n_lanes] past_point = position[effect_of_lane[lane_block, k]] - to_vector(point[k]);
        total += dot_product(next_height - height, past_point);
      }
    }
  }
  return total;
}

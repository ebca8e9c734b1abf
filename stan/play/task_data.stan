// The task, for free play. The target is the option that the schedule calls A. It is the real A
// unless the lane starts the other way round or has reversed on the criterion.
vector[plays_freely * n_steps] target_is_correct; // 1, -1, or 0 if unknown
vector[plays_freely * n_steps] target_win_chance;
vector[plays_freely * n_steps] other_win_chance;
real chance_target_is_a;
int target_is_first_choice;
int reversal_limit; // 0 for no criterion
int criterion_streak;
array[2] int criterion_block;

// Repetitions share their random numbers across lanes, so that lanes differ by parameters alone.
int n_repetitions;

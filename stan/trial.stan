// What a rule can read about trial t, besides `choice` and `outcome`. All are 0 on a miss.
answered[t] = square(choice[t]);
chose_a[t] = 0.5 * (answered[t] + choice[t]);
chose_b[t] = answered[t] - chose_a[t];
won[t] = 0.5 * (answered[t] + outcome[t]);
evidence_for_a[t] = choice[t] .* outcome[t]; // 1 if A won or B lost, else -1

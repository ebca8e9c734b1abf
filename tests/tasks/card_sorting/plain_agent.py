"""One rule-level agent and its scoring in plain Python: the tests' and benchmark's reference."""

import math


def play(parameters, deck, uniforms):
    """The set of dimensions that each response matched. A card is its three attributes."""
    mu, phi, tau, speech = parameters
    memory = [0.5, 0.5, 0.5]
    responses, categories, run = [], 0, 0
    for trial in range(128):
        card = deck[trial % 64]
        top = max(memory)
        odds = [math.exp((unit - top) / tau) for unit in memory]
        point = uniforms[trial] * sum(odds)
        rule = 0 if point < odds[0] else 1 if point < odds[0] + odds[1] else 2
        memory[rule] = min(memory[rule] + speech, 1)
        matched = {dimension for dimension in range(3) if card[dimension] == card[rule]}
        reward = categories % 3 in matched
        memory[rule] += (0.7 if reward else mu) * (reward - memory[rule])
        memory = [unit + phi * (0.5 - unit) for unit in memory]
        memory[rule] = min(max(memory[rule] + speech * (2 * reward - 1), 0), 1)
        responses.append(matched)
        run = run + 1 if reward else 0
        if run == 10:
            categories, run = categories + 1, 0
            if categories == 6:
                break
    return responses


def score(responses, fms_after):
    """CC, TE, PE, NPE and FMS, looking back over the responses as a clinician would."""
    categories = run = failures = perseverative = 0
    errors, principle, last_perseveration = set(), None, None
    for trial, matched in enumerate(responses):
        if categories % 3 in matched:
            run += 1
            if run == 10:
                principle, last_perseveration = categories % 3, None
                categories, run = categories + 1, 0
                if categories == 6:
                    break
            continue
        errors.add(trial)
        failures += run >= fms_after
        run = 0
        if matched == {principle}:
            perseverative += 1
            if last_perseveration is not None:
                between = range(last_perseveration + 1, trial)
                if all(principle in responses[t] for t in between):
                    perseverative += sum(t in errors for t in between)
            last_perseveration = trial
        elif len(matched) == 1 and (
            principle is None or responses[max(trial - 2, 0) : trial] == [matched, matched]
        ):
            (principle,), last_perseveration = matched, None
    return [categories, len(errors), perseverative, len(errors) - perseverative, failures]

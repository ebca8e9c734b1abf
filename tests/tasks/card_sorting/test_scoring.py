import numpy as np
import pytest
from tasks.card_sorting import plain_agent

from flexfit.config.card_sorting import Procedure
from flexfit.tasks.card_sorting.scoring import score

COLOUR_DONE = "C " * 10


def scored(responses, **procedure):
    """Responses are the dimensions matched: colour, form, size, or - for none."""
    matches = np.array([[[d not in response] for d in "CFS"] for response in responses.split()])
    return score(matches.astype(int), np.zeros((len(matches), 1), int), Procedure(**procedure))


WORKED_EXAMPLES = {  # responses: CC, TE, PE, NPE, FMS
    "perfect": (("C " * 10 + "F " * 10 + "S " * 10) * 2, [6, 0, 0, 0, 0]),
    "nothing counts after the end": (("CFS " * 60) + "- - F", [6, 0, 0, 0, 0]),
    "nine is no category": ("C " * 9 + "F " + "C " * 9, [0, 1, 0, 1, 1]),
    "the first error is not perseverative": ("F F F", [0, 3, 2, 1, 0]),
    "an ambiguous error sets no principle": ("FS - S F S", [0, 5, 1, 4, 0]),
    "the principle outlasts correct sorts": ("F C C F", [0, 2, 1, 1, 0]),
    "a category sets the principle": (COLOUR_DONE + "C C S F", [1, 3, 2, 1, 0]),
    "a category replaces the principle": ("S " + COLOUR_DONE + "S C", [1, 3, 1, 2, 0]),
    "sandwich": (COLOUR_DONE + "C CS CS C", [1, 4, 4, 0, 0]),
    "a correct sort in a sandwich is no error": (COLOUR_DONE + "C CS CF CFS C", [1, 3, 3, 0, 0]),
    "sandwich broken by a correct sort": (COLOUR_DONE + "C CS F C", [1, 3, 2, 1, 0]),
    "sandwich broken by an error": (COLOUR_DONE + "C CS - CS C", [1, 5, 2, 3, 0]),
    "sandwich never closed": (COLOUR_DONE + "C CS CS", [1, 3, 1, 2, 0]),
    "sandwich never opened": (COLOUR_DONE + "CS C", [1, 2, 1, 1, 0]),
    "the first error opens no sandwich": ("F FS F", [0, 3, 1, 2, 0]),
    "two sandwiches": (COLOUR_DONE + "C CS C CS C", [1, 5, 5, 0, 0]),
    "three errors set a new principle": (COLOUR_DONE + "S S S S C", [1, 5, 1, 4, 0]),
    "two errors do not": (COLOUR_DONE + "S S C S S", [1, 5, 1, 4, 0]),
    "nor three with a gap": (COLOUR_DONE + "S S CS S C", [1, 5, 1, 4, 0]),
}


@pytest.mark.parametrize(("responses", "expected"), WORKED_EXAMPLES.values(), ids=WORKED_EXAMPLES)
def test_worked_examples(responses, expected):
    assert scored(responses).tolist() == [expected]


@pytest.mark.parametrize(("after", "failures"), [(4, 3), (5, 2), (6, 1), (7, 0)])
def test_failures_to_maintain_set_follow_the_setting(after, failures):
    responses = "".join("C " * run + "- " for run in (4, 5, 6))
    assert scored(responses, fms_after=after)[0, 4] == failures


def test_the_short_form_ends_at_its_last_card():
    assert scored("C " + "- " * 70, cards=64).tolist() == [[0, 63, 0, 63, 0]]


def test_random_responses_score_as_in_the_plain_reference():
    rng = np.random.default_rng(0)
    matched = rng.random((128, 3, 600)) < rng.beta(0.8, 0.5, (3, 600))
    indices = score(1 - matched, np.zeros((128, 600), int), Procedure())
    sessions = [
        [set(np.flatnonzero(m).tolist()) for m in lane] for lane in matched.transpose(2, 0, 1)
    ]
    assert indices.tolist() == [plain_agent.score(session, 5) for session in sessions]
    assert set(indices[:, 0]) == set(range(7))

"""What later stages make of awkward but valid data."""

import pandas as pd

from flexfit.analyses.design import average_label


def test_the_average_is_never_named_as_a_condition():
    assert average_label(["low", "high"]) == "average"
    taken = ["Average", "average (all conditions)"]
    assert average_label(taken).casefold() not in map(str.casefold, taken)


def test_notes_for_the_report_give_counts_and_a_table_gives_names(load, play):
    table = play(3).replace({"p001": "psychosis_1"}).drop(index=90)
    people = pd.DataFrame({"participant": ["p000", "p002"], "age": [20, 30]})
    cohort = load(table, people, exclude={"psychosis_9": "relapsed"})
    assert len(cohort.notes) == 3 and all(n.endswith(": 1 participant.") for n in cohort.notes)
    assert "psychosis" not in "".join(cohort.notes) and "psychosis_1" in cohort.summary()
    assert cohort.named_notes["participant"].tolist() == [f"psychosis_{n}" for n in (1, 9, 1)]

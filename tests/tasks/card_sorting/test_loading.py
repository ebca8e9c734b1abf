import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from tasks.card_sorting import plain_agent, plain_attention

from flexfit.config.card_sorting import CardSorting
from flexfit.config.data import Groups
from flexfit.errors import FlexfitError
from flexfit.tasks.card_sorting.loading import describe, load

INDICES = ["CC", "TE", "PE", "NPE", "FMS"]
TRIALS = {"trials": "{participant}.csv", "procedure": {"cards": "12", "categories": "1"}}
HEADER = "trial,colour,form,size,choice,ok\n"


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def loaded(config, groups=None):
    return load(CardSorting.parse(config, "config"), Groups.parse(groups or {}, "config"))


def read(config, groups=None):
    return loaded(config, groups)[1]


def noted(tables, words):
    notes = tables.participant_notes
    return notes["participant"][notes["note"].str.contains(words)].tolist()


def problems(config, groups=None):
    with pytest.raises(FlexfitError) as caught:
        read(config, groups)
    return str(caught.value)


def write_session(name, choices, reverse=False):
    """Every card matches pile 1 on colour, 2 on form and 3 on size."""
    rows = [f"{t},1,2,3,{c.strip('-')},{int(c == '1')}\n" for t, c in enumerate(choices, start=1)]
    Path(f"{name}.csv").write_text(HEADER + "".join(rows[::-1] if reverse else rows))


def test_trials_are_scored_in_the_order_of_their_numbers():
    write_session("007", "22-111111231", reverse=True)
    write_session("008", "111111111144")
    write_session("009", "1111111111")
    tables = read(TRIALS)
    people = tables.indices.set_index("participant")
    assert people.loc["007", INDICES].tolist() == [0, 5, 2, 3, 1]
    assert people.loc["008", [*INDICES, "cards"]].tolist() == [1, 0, 0, 0, 0, 10]
    total_errors = tables.group_indices.iloc[1].tolist()
    assert total_errors == pytest.approx(["all", "TE", 3, 5 / 3, (25 / 3) ** 0.5])
    assert (noted(tables, "Unanswered"), noted(tables, "had ended")) == (["007"], ["008"])
    assert people[["cards_missed", "cards_after_end"]].sum().tolist() == [1, 2]


@pytest.mark.parametrize(
    "deck",
    [
        "colour,form,size\n" + "2,1,3\n" * 12,
        "".join(
            f"{name}{f',{pile}' * 12}\n"
            for name, pile in [("", 0), ("Form", 1), ("Colour", 2), ("Size", 3)]
        ),
    ],
    ids=["long", "wide"],
)
def test_a_deck_file_gives_the_cards(deck):
    Path("deck.txt").write_text(deck)
    Path("a.csv").write_text("choice,rt\n" + "2,1\n" * 10)
    for name in ("b.csv", "c.csv"):
        Path(name).write_text("choice,rt\n" + "1,1\n" * 12)
    people = read(TRIALS | {"deck": "deck.txt"}).indices[:2]
    assert people[INDICES].to_numpy().tolist() == [[1, 0, 0, 0, 0], [0, 12, 11, 1, 0]]


def test_faults_in_trials_are_reported_together():
    write_session("a", "111115111111")
    Path("b.csv").write_text(HEADER + "1,1,2,3,1,1\n3,1,red,3,1,maybe\n")
    found = problems(TRIALS | {"columns": {"correct": "ok"}})
    assert "a.csv, row 7, column 'choice' holds '5'" in found
    assert "b.csv, row 3, column 'form' holds 'red'" in found
    assert "b.csv, row 3, column 'ok' holds 'maybe'" in found


def test_feedback_that_contradicts_the_rules_is_refused():
    write_session("a", "441111111111")
    Path("a.csv").write_text(Path("a.csv").read_text().replace("5,1,2,3,1,1", "5,1,2,3,2,1"))
    assert "a.csv, row 6, column 'ok' holds '1'" in problems(
        TRIALS | {"columns": {"correct": "ok"}}
    )


def sorted_in_own_orders():
    """Three people make 1, 2 and 3 errors before each of three categories."""
    rows = []
    for person, order in enumerate([(1, 2, 3), (3, 1, 2), (2, 1, 2)], start=1):
        for rule in order:
            sorts = [rule % 3 + 1] * person + [rule] * 10
            rows += [(person, 1, 2, 3, pile, int(pile == rule), rule) for pile in sorts]
    return pd.DataFrame(
        rows, columns=["participant", "colour", "form", "size", "choice", "won", "rule"]
    )


@pytest.mark.parametrize("shown_by", ["feedback", "numbers", "names"])
def test_each_person_is_scored_by_their_own_order_of_rules(shown_by):
    table = sorted_in_own_orders().drop(columns="rule" if shown_by == "feedback" else "won")
    if shown_by == "names":
        table["rule"] = table["rule"].map({1: "Colour", 2: "form", 3: "size"})
    table.to_csv("t.csv", index=False)
    tables = read({"trials": "t.csv", "procedure": {"categories": 3}})
    assert tables.indices[["CC", "TE"]].to_numpy().tolist() == [[3, 3], [3, 6], [3, 9]]
    assert noted(tables, "another order") == ["2", "3"]


def test_cards_in_words():
    config = {"trials": "t.csv", "procedure": {"categories": 3}}
    table = sorted_in_own_orders()
    table.assign(colour="Red", form="star").to_csv("t.csv", index=False)
    assert read(config | {"columns": {"correct": "won"}}).indices.TE.tolist() == [3, 6, 9]
    table.assign(colour="rot").to_csv("t.csv", index=False)
    assert "card_sorting.key_cards" in problems(config)
    words = {"key_cards": {"colour": ["rot", "grün", "gelb", "blau"]}}
    assert read(config | words).indices.TE.tolist() == [3, 6, 9]


def test_those_who_stop_early_keep_their_cards_but_get_no_indices():
    for name, choices in {"a": "1" * 10, "b": "1" * 10, "c": "1112", "d": "1" * 10}.items():
        write_session(name, choices)
    cohort, tables = loaded(TRIALS)
    assert noted(tables, "Stopped") == ["c"]
    assert cohort.trials.groupby("participant").size().tolist() == [10, 10, 4, 10]
    assert tables.indices.TE.isna().tolist() == [False, False, True, False]
    assert set(tables.group_indices.n) == {3}
    for rule in ({"exclude": {"c": "left early"}}, {"exclude_if": {"trials_below": 10}}):
        tables = read(TRIALS | rule)
        assert tables.exclusions.participant.tolist() == ["c"]
        assert tables.groups.n.tolist() == [3]


def test_the_short_form_must_be_declared():
    table = plain_attention.people(4, [0.8, 0.4, 1], np.random.default_rng(0), cards=64)
    table.to_csv("t.csv", index=False)
    assert "most often after 64 cards" in problems({"trials": "t.csv"})
    found = read({"trials": "t.csv", "procedure": {"cards": 64}}).indices
    assert found.TE.tolist() == (64 - table.groupby("participant").correct.sum()).tolist()


def test_a_lost_card_is_refused_where_no_feedback_would_show_it():
    Path("a.csv").write_text("trial,colour,form,size,choice\n1,1,2,3,1\n3,1,2,3,1\n")
    assert "a.csv, row 3, column 'trial' holds '3'" in problems(TRIALS)


def test_a_programs_log_with_named_cards_instructions_and_timeouts():
    table = plain_attention.people(3, [0.8, 0.4, 1], np.random.default_rng(0))
    late = table.index[table.correct == 0][3]
    table.assign(choice=table.choice.drop(late)).to_csv("plain.csv", index=False)
    colours, forms = ["Red", "Green", "Yellow", "Blue"], ["Triangle", "Star", "Cross", "Circle"]
    piles = ["RedTriangle1", "GreenStar2", "YellowCross3", "BlueCircle4"]
    log = []
    for r in table.itertuples():
        card = f"{colours[r.colour - 1]}{forms[r.form - 1]}{r.size}.jpg"
        response = "0" if r.Index == late else piles[r.choice - 1]
        log.append((r.participant, "sort", card, response, r.correct))
    log.insert(0, ("000", "instructions", "Welcome", "57", 1))
    names = ["subject", "blockcode", "stimulusitem1", "response", "correct"]
    pd.DataFrame(log, columns=names).to_csv("raw.iqdat", sep="\t", index=False)
    columns = {"participant": "subject", "card": "stimulusitem1", "choice": "response"}
    config = {"trials": "raw.iqdat", "columns": columns, "piles": piles}
    config |= {"keep_rows": {"blockcode": "sort"}}
    assert "card_sorting.missed_when" in problems(config)
    found = read(config | {"missed_when": {"response": "0"}}).indices
    pd.testing.assert_frame_equal(found, read({"trials": "plain.csv"}).indices)
    assert found.cards_missed.sum() == 1
    del config["keep_rows"]
    assert "row 2, column 'stimulusitem1' holds 'Welcome'" in problems(config)


def test_peoples_indices_and_their_summary_give_the_same_groups():
    Path("people.csv").write_text(
        "participant,errors,PE\n1,10,4\n2,20,6\n3,30,8\n4,34,NA\n5,38,10\n6,15,5\n7,34,9\n"
    )
    Path("who.csv").write_text(
        "participant,group,age\n1,b,x\n2,b,x\n3,a,x\n4,a,x\n5,a,x\n6,b,x\n7,a,x\n"
    )
    groups = {"by": ["group", "age"]}
    given = {"participants": "who.csv", "columns": {"indices": {"TE": "errors"}}}
    people = read({"indices": "people.csv"} | given, groups)
    observed = people.group_indices.set_index(["group", "measure"])
    assert observed.loc["a/x", "NPE"].tolist() == pytest.approx([3, 25, 3])
    Path("means.csv").write_text(
        f"group,age,n,TE_mean,TE_sd\nb,x,3,15,5\na,x,4,34,{(32 / 3) ** 0.5}\n"
    )
    published = read({"summaries": "means.csv"}, groups)
    pd.testing.assert_frame_equal(published.groups, people.groups, check_dtype=False)
    numbers = published.group_indices[["n", "mean", "sd"]].to_numpy()
    assert numbers == pytest.approx(observed.xs("TE", level="measure").to_numpy())


def test_two_peoples_scores_are_never_summarised():
    Path("i.csv").write_text("participant,CC,FMS\na,6,1\nb,4,3\nc,5,\n")
    cohort, tables = loaded({"indices": "i.csv"})
    assert list(tables.group_indices.measure) == ["CC"]
    assert "FMS is left out for all, where only 2 have it." in describe(cohort, tables)


def test_groups_follow_the_contrast_and_the_order():
    rows = "".join(f"{dx},{age},9,5,1\n" for dx in ("td", "asc") for age in ("old", "mid", "kid"))
    Path("s.csv").write_text("dx,age,n,CC_mean,CC_sd\n" + rows)
    groups = {"by": ["dx", "age"], "contrast": {"dx": ["asc", "td"]}, "order": {"age": ["kid"]}}
    found = read({"summaries": "s.csv"}, groups).groups.group
    assert list(found[:4]) == ["asc/kid", "asc/mid", "asc/old", "td/kid"]


def test_faults_in_indices_are_reported_together():
    Path("i.csv").write_text(
        "participant,CC,TE,PE,NPE,FMS\na,7,10,4,6,0\nb,6,10,4,5,0.5\na,6,9,4,5,0\n"
    )
    found = problems({"indices": "i.csv"})
    assert "i.csv, row 2, column 'CC' holds '7'" in found
    assert "i.csv, row 3, column 'TE' holds '10': TE must be PE + NPE" in found
    assert "i.csv, row 3, column 'FMS' holds '0.5'" in found
    assert "i.csv, row 4, column 'participant' holds 'a'" in found


def test_faults_in_summaries_are_reported_together():
    Path("s.csv").write_text("dx,n,CC_mean,CC_sd,PE_mean\nasc,1,5.5,-1,9\ntd,20,five,1,8\n")
    groups = {"by": ["dx"], "contrast": {"dx": ["asd", "td"]}}
    found = problems({"summaries": "s.csv"}, groups)
    assert "nobody has dx 'asd'. Did you mean 'asc'?" in found
    for place in ("2, column 'n'", "2, column 'CC_sd'", "3, column 'CC_mean'", "2, column 'PE_sd'"):
        assert f"s.csv, row {place}" in found


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("participant,score\na,6\n", "no column among CC, TE"),
        ("participant,CC\n", "no trials are left"),
        ("participant,CC\n,6\n", "row 2, column 'participant' holds '': every trial needs its"),
    ],
)
def test_unusable_indices(text, message):
    Path("i.csv").write_text(text)
    assert message in problems({"indices": "i.csv"})


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({}, "exactly one of"),
        ({"indices": "a", "deck": "b"}, "deck goes with trials"),
        ({"trials": "a", "procedure": {"fms_after": "10"}}, "less than run"),
        ({"trials": "a", "simulations": {"ranges": {"lambda": ["1", "0"]}}}, "write lambda as"),
    ],
)
def test_bad_configs(config, message):
    assert message in problems(config)


def test_the_config_imports_no_heavy_library():
    code = "import sys, flexfit.config.card_sorting; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.public_data
def test_hbayesdms_example():
    folder = Path(os.environ["FLEXFIT_PUBLIC_DATA"]) / "hbayesdm_wcs"
    trials, deck = folder / "wcs_exampleData.txt", folder / "wcs_answersheet.txt"
    dimensions = ["Color", "Form", "Number"]
    columns = {"participant": "subjID", "correct": "outcome", "dimensions": dimensions}
    people = read({"trials": str(trials), "deck": str(deck), "columns": columns}).indices
    people = people.sort_values("participant", key=pd.to_numeric)

    sheet = pd.read_csv(deck, sep="\t", index_col=0).to_numpy().T
    sessions = pd.read_csv(trials, sep="\t").groupby("subjID")
    assert people.TE.tolist() == (sessions.size() - sessions.outcome.sum()).tolist()
    assert people.CC.tolist() == [6, 2, 6, 5, 6, 6, 1, 6, 4, 2]
    plain = [
        plain_agent.score(
            [set(np.flatnonzero(sheet[t] == c)) for t, c in enumerate(rows.choice)], 5
        )
        for _, rows in sessions
    ]
    assert people[INDICES].to_numpy().tolist() == plain

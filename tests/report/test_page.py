import re

import made_up
import pandas as pd
import pytest
import yaml

from flexfit.config.study import Config
from flexfit.locations import PACKAGE, bundled
from flexfit.report.cells import bracketed, by_group
from flexfit.report.chapter import Chapter, Finding, estimate
from flexfit.report.page import bibliography, render_report


def page_of(folder, findings=(), **templates):
    for name, text in templates.items():
        (folder / f"{name}.html").write_text(text)
    pictures = {name: folder / f"{name}.png" for name in ("one", "two")}
    for path in pictures.values():
        path.write_bytes(b"")
    context = {"rows": pd.DataFrame({"<my_group>": ["x"]})}
    chapters = [Chapter(folder, context, list(findings))]
    return render_report(Config(task=made_up.TASK), chapters, pictures, "", {})


def test_findings_link_to_figures_that_are_there_and_tables_are_folded(tmp_path):
    results = """<section id="s"><h2>Wins</h2>{{ figure("one", "") }}{{ figure("absent", "") }}
        {{ figure("two", "") }}{{ table(rows, "") }}</section>"""
    found = [Finding("Up.", "effect", "two"), Finding("Flat.", figure="absent")]
    page = page_of(tmp_path, found, results=results)
    assert re.search(r'<h3>Wins</h3><ul>\s*<li class="effect">Up.\s*<a href="#figure-two">', page)
    assert "Figure&nbsp;2</a>" in page and "<strong>Figure 2.</strong>" in page
    assert set(re.findall(r'href="#(.*?)"', page)) <= set(re.findall(r'id="(.*?)"', page))
    assert "<details>" in page and "<details open>" not in page
    assert "Effects are in bold" in page and "in bold" not in page_of(tmp_path, found[1:])


def test_a_manuscripts_tables_are_numbered_and_keep_users_words(tmp_path):
    assert "for a manuscript" not in page_of(tmp_path)
    tables = "{{ paper_table(rows[:0], '') }}{{ paper_table(rows, 'Wins.') }}"
    page = page_of(tmp_path, manuscript=tables)
    assert "<strong>Table 1.</strong> Wins.</p>" in page and "<th>&lt;my_group&gt;</th>" in page


def test_estimates_stand_by_group_and_a_failed_fit_is_marked():
    rows = pd.DataFrame({"group": ["z", "a"], "parameter": "p", "converged": [True, False]})
    rows = rows.assign(mean=[0.5, -12.34], hdi_low=[0.48, -20], hdi_high=[0.52, -0.01])
    assert by_group(rows, "parameter", bracketed(rows)).to_dict("records") == [
        {"parameter": "p", "z": "0.500 [0.480, 0.520]", "a": "−12 [−20, 0] †"}
    ]
    assert estimate(1, 1, 1) == "1.00 (95% HDI 1.00 to 1.00)"


def test_the_bibliography_has_what_the_methods_cite_and_nothing_else(tmp_path):
    cites = {"methods": "As den Ouden\n et al. 2013 did.", "results": "Yao et al. 2018"}
    keys = re.findall(r"@\w+\{(\w+),", bibliography(page_of(tmp_path, **cites)))
    assert sorted(keys) == ["denouden2013", "martin2026", "molder2021"]


@pytest.mark.parametrize("kind", ["cards", "templates"])
def test_every_source_that_can_be_cited_has_an_entry(kind):
    if kind == "cards":
        cards = [yaml.safe_load(path.read_text()) for path in bundled("stan").glob("*/*.yaml")]
        cited = {words for card in cards for words in card.get("citation", "").split("; ")} - {""}
    else:
        text = " ".join(path.read_text() for path in PACKAGE.rglob("methods.html"))
        cited = set(re.findall(r"\w+ (?:et al\.|and \w+) \d{4}", " ".join(text.split())))
    assert len(cited) > 5
    for words in cited:
        assert bibliography(f'<p id="methods-text">{words}</p>').startswith(f"% {words}\n@"), words

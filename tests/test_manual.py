"""The manual's links, and the tutorial from its first command to its last sentence."""

import html
import re

import pytest
from studies import Study

from flexfit.locations import bundled

NUMBER = r"(\d+(?:\.\d+)?)"
ROOT = bundled("")
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("config/*.md")]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@pytest.mark.public_data
def test_the_tutorial_does_what_it_says(tmp_path, public_folder):
    study, page = Study(tmp_path), bundled("docs/tutorial.md").read_text()
    (tmp_path / "data/ds000222").symlink_to(public_folder / "ds000222")  # in place of `git clone`
    for language, block in re.findall(r"```(\w+)\n(.*?)```", page, re.S):
        if language == "yaml":
            with (tmp_path / "study.yaml").open("a") as config:
                config.write(block)
        elif block.startswith("./run snakemake"):
            output = study.run(*block.split()[2:])
        elif language == "text":
            assert set(block.splitlines()) <= set(output.splitlines())

    report = (tmp_path / "results/tutorial/report.html").read_text()
    report = " ".join(html.unescape(re.sub(r"<[^>]*>", "", report)).split())
    quotes = re.findall(r"(?:^> .*\n)+", page, re.M)
    assert len(quotes) == 6
    for quote in quotes:
        parts = re.split(NUMBER, " ".join(quote.replace("> ", "").split()))
        found = re.search(NUMBER.join(map(re.escape, parts[::2])), report)
        assert found, quote
        # Another kind of CPU gives other draws.
        assert list(map(float, found.groups())) == pytest.approx(list(map(float, parts[1::2])), 0.2)

"""The report's fragments and figures, on the tables that the statistics really return."""

from types import SimpleNamespace

import pytest
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from flexfit.config.statistics import Correlations, MixedModels, ReplicationTests, Sample
from flexfit.figures.statistics import correlation_figures
from flexfit.statistics.chance import chance_tests
from flexfit.statistics.correlations import correlate
from flexfit.statistics.mixed_models import fit_mixed_models
from flexfit.statistics.replication import replication_tests
from flexfit.statistics.sample import describe_sample

CONFIG = SimpleNamespace(
    covariates=[],
    sample=Sample(numeric=["<script>", "full IQ"], categorical=["sex", "site"]),
    mixed_models=MixedModels(site="site", confounds="<script>"),
    correlations=Correlations(scales="<script>", control_for="full IQ"),
    replication_tests=ReplicationTests(),
)


def analyse(s):
    pairs = {"m": ("gain", "loss")}
    return (
        describe_sample(s.cohort, s.groups, s.behaviour, CONFIG.sample)
        | chance_tests(s.behaviour, s.phases)
        | fit_mixed_models(s.cohort, s.groups, s.behaviour, s.phases, CONFIG.mixed_models)
        | correlate(s.cohort, s.behaviour, s.estimates, s.headline, {}, CONFIG.correlations)
        | replication_tests(s.cohort, s.groups, s.estimates, pairs, CONFIG.replication_tests)
    )


def render(tables):
    pages = Environment(
        loader=PackageLoader("flexfit.report"), autoescape=True, undefined=StrictUndefined
    )
    pages.globals["table"] = lambda frame, caption: caption + Markup(frame.to_html())
    pages.globals["figure"] = lambda name, caption: caption
    return "".join(
        pages.get_template(f"{name}.html").render(tables=tables, config=CONFIG)
        for name in ("sample", "mixed_models", "correlations", "replication")
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("design", "n_sections", "n_figures"),
    [
        ({}, 5, 2),
        ({"sizes": {"case/x": 12, "control/x": 11}, "conditions": {"drug": ["on", "off"]}}, 5, 2),
        ({"sizes": {"case/x": 15}}, 4, 2),
        ({"sizes": {"case/x": 1, "control/x": 2}}, 4, 0),
    ],
)
def test_every_design_renders_with_users_labels_escaped(make_study, design, n_sections, n_figures):
    tables = analyse(make_study(**design))
    page = render(tables)
    assert page.count("<section") == n_sections
    assert "&lt;script&gt;" in page
    assert "<script>" not in page
    assert "<b>" not in page
    assert len(correlation_figures(tables, {"m": "M"})) == n_figures


def test_nothing_appears_without_tables():
    assert render({}).strip() == ""
    assert correlation_figures({}, {}) == {}

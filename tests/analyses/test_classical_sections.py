"""The report's fragments and figures, on the tables that the statistics really return."""

import pandas as pd
import pytest
from runs import Run, part_of

from flexfit.analyses.correlations import RankCorrelations
from flexfit.analyses.loading import sections_of
from flexfit.analyses.mixed_models import MixedModelFits
from flexfit.analyses.model_comparison import ModelComparison
from flexfit.analyses.parameters import Parameters
from flexfit.analyses.replication import Replication
from flexfit.analyses.sample import SampleDescription
from flexfit.config.statistics import Correlations, MixedModels, ReplicationTests, Sample
from flexfit.errors import FlexfitError

SETTINGS = {
    "sample": Sample(numeric=["<script>", "full IQ"], categorical=["sex", "site"]),
    "mixed_models": MixedModels(site="site", confounds="<script>"),
    "correlations": Correlations(scales="<script>", control_for="full IQ"),
    "replication_tests": ReplicationTests(),
}
KINDS = (SampleDescription, MixedModelFits, RankCorrelations, Replication)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("design", "n_sections", "n_figures"),
    [
        ({}, 4, 2),
        ({"sizes": {"case/x": 12, "control/x": 11}, "conditions": {"drug": ["on", "off"]}}, 4, 2),
        ({"sizes": {"case/x": 15}}, 3, 2),
        ({"sizes": {"case/x": 1, "control/x": 2}}, 3, 0),
    ],
)
def test_every_design_renders_with_users_labels_escaped(make_study, design, n_sections, n_figures):
    made = make_study(**design)
    headline = pd.DataFrame({"group": list(made.headline), "model": "m"})
    run = Run(
        made.whole(**SETTINGS),
        part_of(ModelComparison, headline_models=headline),
        part_of(Parameters, participant_parameters=made.estimates),
    )
    for kind in KINDS:
        run.compute(kind)
    page = run.page(*KINDS)
    assert page.count("<section") - 4 == n_sections  # the frame has four
    assert "&lt;script&gt;" in page
    assert "<script>" not in page
    assert "<b>" not in page
    drawn = RankCorrelations.part("figures").draw(run.section(RankCorrelations), run)
    assert len(list(drawn)) == n_figures


def test_the_check_reports_every_problem_at_once(repeated, tmp_path):
    (path := tmp_path / "ratings.csv").write_text("participant,rating\n001,high\n")
    repeated.people["done"] = "social, own, plian"
    study = repeated.whole(
        sample=Sample(numeric="sex"),
        mixed_models=MixedModels(
            measures=["winstay", "reversals", "CC"],
            site="diagnosis",
            order="done",
            measure_files={"file": path, "measures": "rating"},
        ),
        correlations=Correlations(scales="ful IQ", groups="case/olde", parameters="zeta"),
        replication_tests=ReplicationTests(models="n"),
    )
    problems = [problem for kind in sections_of(study) for problem in kind.check(study)]
    with pytest.raises(FlexfitError) as unread:
        MixedModelFits.read(study)
    problems += unread.value.problems
    for expected in [
        "sample.numeric: participant 000, column 'sex'",
        "Did you mean 'win_stay'?",
        "'reversals' needs a task that reverses on a criterion",
        "'CC' is not a measure of this task",
        "'diagnosis' is in groups.by",
        "holds 'plian'",
        "ratings.csv, row 2, column 'rating' holds 'high'",
        "Did you mean 'full IQ'?",
        "Did you mean 'case/old'?",
        "correlations.parameters: 'zeta'",
        "replication_tests.models: 'n'",
    ]:
        assert any(expected in problem for problem in problems), expected

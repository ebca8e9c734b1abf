import pytest

from flexfit.config.models import ModelChoice
from flexfit.errors import FlexfitError
from flexfit.locations import bundled
from flexfit.models import compiler
from flexfit.models.cards import load_model, load_models
from flexfit.models.gallery import gallery
from flexfit.models.kernel import generate


def test_a_variant_changes_only_what_it_names_and_needs_no_compile():
    changes = {"beta": {"range": [0, 10], "sigma_scale": 0.2}, "alpha": {"fixed": 0}}
    narrow = load_model({"name": "narrow", "base": "ewa", "parameters": changes})
    assert list(narrow.free) == ["rho", "phi", "beta"]
    assert (narrow.free["beta"].range, narrow.free["beta"].sigma_scale) == ((0, 10), 0.2)
    assert narrow.free["phi"] == load_model("ewa").free["phi"]
    assert generate(narrow) == generate(load_model("ewa"))


def test_a_prior_alone_keeps_the_models_own_range():
    model = load_model({"name": "hgf", "parameters": {"omega": {"mu_scale": 2}}})
    assert model.free["omega"].range == (-7, -1)
    assert "log_theta" not in model.free
    assert "log_theta" in load_model("hgf_theta").free


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        (["ewaa"], "Did you mean 'ewa'"),
        (["cu", "cu"], "listed twice"),
        ([{"name": "cu", "parameters": {"eta": {"same_as": "eta"}}}], "cannot be the same as"),
        ([{"name": "cu", "parameters": {"beta": {"same_as": "eta"}}}], "the choice rule"),
        ([{"name": "cu", "parameters": {"etta": {"fixed": 0}}}], "Did you mean 'eta'"),
        (
            [{"name": "cu", "parameters": {p: {"fixed": 0} for p in ("eta", "beta", "alpha")}}],
            "every parameter is fixed",
        ),
    ],
)
def test_mistakes_in_the_list(choices, message):
    with pytest.raises(FlexfitError, match=message):
        load_models([ModelChoice.parse(choice, "config") for choice in choices])


@pytest.mark.parametrize(
    ("model", "options", "inputs", "message"),
    [
        ({"name": "rw", "parameters": {"alpha": {"fixed": 0}}}, 3, [], "alpha is a bias between"),
        ("magnitude", 2, ["size"], "input 'magnitude' .* data.inputs"),
        ("magnitude", 3, ["magnitude"], "data.columns.rewarded_option"),
        ("vkf", 3, [], "data.columns.rewarded_option"),
        ("rw+side_stickiness", 2, [], "the side on which"),
        ("hgf", 3, ["paid"], "at most 2 options, but there are 3"),
        ("hgf+forgetting", 2, [], r"Leave out \+forgetting"),
    ],
)
def test_a_model_that_the_data_cannot_serve(model, options, inputs, message):
    with pytest.raises(FlexfitError, match=message):
        load_model(model, options, inputs)


def test_what_paid_follows_from_the_outcome_among_two_options():
    assert load_model("vkf", 2, []).needs == []
    assert load_model("magnitude", 3, ["paid", "magnitude"]).needs == ["magnitude", "paid"]


def test_the_gallery_is_up_to_date():
    """Write it again with `python -m flexfit.models.gallery > docs/models.md`."""
    assert bundled("docs/models.md").read_text() == gallery()


def test_a_parameter_that_is_the_same_as_another_leaves_the_model():
    tied = load_model({"name": "rp+stickiness", "parameters": {"eta_pun": {"same_as": "eta_rew"}}})
    assert list(tied.quantities) == ["eta_rew", "kappa", "beta", "alpha"]
    assert generate(tied) == generate(load_model("rw+stickiness"))


def test_a_missing_cmdstan_or_compiler_names_the_fix(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("CXX", "no-such-compiler")
        patch.setattr(compiler, "_clang", lambda: None)
        with pytest.raises(FlexfitError, match="conda-forge cxx-compiler"):
            compiler._folder.__wrapped__()
    monkeypatch.delenv("CMDSTAN")
    with pytest.raises(FlexfitError, match="conda-forge cmdstan"):
        compiler.cmdstan_home()


def test_another_cpu_gets_its_own_binaries(monkeypatch, tmp_path):
    monkeypatch.setenv("FLEXFIT_CACHE", str(tmp_path))
    folder = compiler._folder.__wrapped__
    assert folder(*compiler.NATIVE) != folder()  # the compiler's baseline instructions

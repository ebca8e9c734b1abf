import shutil

import pytest
from flexfit.models.own_rules import check_rule, try_rule
from flexfit.models.programs import cmdstan_home, sources

from flexfit.config.models import ModelChoice
from flexfit.errors import FlexfitError
from flexfit.locations import bundled
from flexfit.models import compiler
from flexfit.models.cards import load_model, load_models


def test_a_variant_changes_only_what_it_names_and_needs_no_compile():
    changes = {"beta": {"range": [0, 10], "sigma_scale": 0.2}, "alpha": {"fixed": 0}}
    narrow = load_model({"name": "narrow", "base": "ewa", "parameters": changes})
    assert list(narrow.free) == ["rho", "phi", "beta"]
    assert (narrow.free["beta"].range, narrow.free["beta"].sigma_scale) == ((0, 10), 0.2)
    assert narrow.free["phi"] == load_model("ewa").free["phi"]
    assert sources(narrow, "fit") == sources(load_model("ewa"), "fit")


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


@pytest.fixture
def own(tmp_path):
    """The manual's model, with one edit to its rule or card."""
    folder = shutil.copytree(bundled("docs/own_model"), tmp_path / "my models")

    def edited(file="sticky.stan", old="", new=""):
        text = (folder / file).read_text()
        assert old in text
        (folder / file).write_text(text.replace(old, new))
        return load_model({"name": "sticky", "card": folder / "sticky.yaml"})

    return edited


def test_the_manuals_model_is_fast(own):
    assert check_rule(own()) == []


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (("sticky.stan", "kappa .*", "kapa .*"), r"(?s)sticky\.stan', line 7.*kapa"),
        (("sticky.stan", "#include record.stan", ""), "needs one `#include record.stan`"),
        (("sticky.yaml", "value_b: value_b", "value_b: valu"), r"(?s)card's regressors.*valu"),
        (("sticky.yaml", "optimise: [eta]", "optimize: [eta]"), "Did you mean 'optimise'"),
        (("sticky.yaml", "optimise: [eta]", "optimise: [et]"), "Did you mean 'eta'"),
    ],
)
def test_a_mistake_in_an_own_model_is_explained(own, edit, message):
    with pytest.raises(FlexfitError, match=message):
        check_rule(own(*edit))


def test_losing_the_fast_vectors_gets_a_warning(own):
    (warning,) = check_rule(
        own("sticky.stan", "chose_a[t] .* eta .* error", "chose_a[t] .* eta .* fmax(error, -1)")
    )
    assert "loses Stan's fast vectors" in warning and "eta" in warning


def test_a_rule_that_learns_from_misses_is_refused(own):
    with pytest.raises(FlexfitError, match="changes its state on a missed trial"):
        try_rule(own("sticky.stan", " + (1 - answered[t]) .* last_choice", ""))


def test_a_missing_cmdstan_or_compiler_names_the_fix(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("CXX", "no-such-compiler")
        patch.setattr(compiler, "_clang", lambda: None)
        with pytest.raises(FlexfitError, match="conda-forge cxx-compiler"):
            compiler._toolchain_folder.__wrapped__()
    monkeypatch.delenv("CMDSTAN")
    with pytest.raises(FlexfitError, match="conda-forge cmdstan"):
        cmdstan_home()


def test_another_cpu_gets_its_own_binaries(monkeypatch, tmp_path):
    monkeypatch.setenv("FLEXFIT_CACHE", str(tmp_path))
    here = compiler._toolchain_folder.__wrapped__()
    monkeypatch.setattr(compiler, "NATIVE", [])  # the compiler's baseline instructions
    assert compiler._toolchain_folder.__wrapped__() != here

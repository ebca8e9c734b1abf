import pytest

from flexfit.config.section import read_overrides, read_yaml
from flexfit.config.study import Config
from flexfit.errors import FlexfitError

DOUBLING = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.mark.parametrize(
    "text",
    [DOUBLING, "a: &a [*a]", "a: " + "[" * 50_000, "a: " + "x" * 3_000_000],
    ids=["doubling", "endless", "deep", "long"],
)
def test_yaml_has_limits(write, text):
    with pytest.raises(FlexfitError, match=r"c\.yaml: .*the limit is"):
        read_yaml(write("c.yaml", text))


def test_ordinary_aliases_and_long_lists_are_read(write):
    entries = "".join(f"  p{n}: withdrew\n" for n in range(2500))
    content = read_yaml(write("c.yaml", f"a: &a\n{entries}b: *a"))
    assert content["a"] == content["b"] and len(content["b"]) == 2500


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seed: one", "seed: expected a whole number, but found 'one'."),
        ("seed:", "seed: expected a whole number, but found nothing."),
        ("regressors: maybe", "regressors: expected true or false, but found 'maybe'."),
        ("groups: dx", "groups: expected entries of the form `key: value`, but found 'dx'."),
        (
            "recovery: {replicates: 1000000000}",
            "recovery.replicates: expected a number of at most 10,000, but found '1000000000'.",
        ),
        ("models: [cu, {base: rw}]", "models, entry 2.name: this key is required; add it."),
        ("models: {base: rw}", "models.name: this key is required; add it."),
        (
            "variations: {v: {subset: {where: {iq: {min: low}}}}}",
            "variations.v.subset.where.iq.min: expected a number, but found 'low'.",
        ),
        (
            "data: {trials: t, options: [1]}",
            "data.options: expected a list of at least 2 or 'per_run', but found ['1'].",
        ),
        (
            "data: {trials: t, carry_over: block}",
            "data: `carry_over` names 'block', so list it in just one of `columns.condition` and "
            "`columns.run`.",
        ),
    ],
)
def test_faults_are_put_in_the_users_terms(write, text, message):
    with pytest.raises(FlexfitError) as caught:
        Config.parse({"data": {"trials": "t"}} | read_yaml(write("c.yaml", text)), "c.yaml")
    assert str(caught.value) == f"c.yaml: {message}"


def test_overrides_mean_what_they_would_in_a_file():
    parsed = {"results": 7, "seed": 3, "task": "null", "data": {"columns": {"rt": "~"}}}
    settings = read_overrides(parsed, ["results=007", "task=null"])
    config = Config.parse(settings | {"data": settings["data"] | {"trials": "t"}}, "--config")
    assert (str(config.results), config.seed) == ("007", 3)
    assert config.task is None and config.data.columns.rt is None

import tracemalloc

import numpy as np
import pytest
from scipy import stats
from scipy.special import softmax
from tasks.card_sorting import plain_agent

from flexfit.config.card_sorting import Procedure, Ranges, Simulations
from flexfit.tasks.card_sorting import cards
from flexfit.tasks.card_sorting.agent import (
    DECK_POSITION,
    PILE_POSITIONS,
    WholeAgent,
    reconstruct,
    trace,
)
from flexfit.tasks.card_sorting.memory import WorkingMemory
from flexfit.tasks.card_sorting.networks import train_networks
from flexfit.tasks.card_sorting.session import RuleLevelAgent, play
from flexfit.tasks.card_sorting.simulation import draw_parameters, simulate, simulate_table

PROCEDURE = Procedure(fms_after=6)
ATTRIBUTES = np.array([[card % 4, card // 4 % 4, card // 16] for card in range(64)])


def test_cards_are_distinct_with_areas_4_3_2_1():
    images = cards.render()
    assert images.shape == (64, 28, 28, 3)
    assert len(np.unique(images, axis=0)) == 64
    areas = images.max(axis=3).sum(axis=(1, 2))
    assert areas == pytest.approx(80 * (4 - ATTRIBUTES[:, 2]), rel=0.03)
    assert images[:4, 14, 14].tolist() == [[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0]]


def test_decks_are_uniform_permutations():
    decks = cards.shuffle(6400, np.random.default_rng(0))
    assert (np.arange(64) == np.sort(decks, axis=0).T).all()
    assert stats.chisquare(np.bincount(decks[0])).pvalue > 0.001


def test_the_networks_have_the_papers_shape_and_read_all_64_cards(networks):
    assert networks.first.weights.shape == (150, 2352)
    assert networks.second.weights.shape == (12, 150)
    assert [w.shape for w in networks.verbal.coefs_] == [(4, 10), (10, 3)]
    assert (networks.perceive(cards.render()).argmax(axis=2) == ATTRIBUTES).all()
    said = networks.verbal.predict([[0, 1, 0, 1], [0, 0, 1, 0]])
    assert said == pytest.approx(np.array([[0, 1, 0], [0, 0, -1]]), abs=0.05)


def test_training_is_repeatable(networks):
    assert (train_networks.__wrapped__(1).second.weights == networks.second.weights).all()


@pytest.mark.parametrize("rule", range(3))
def test_a_reconstruction_is_nearest_its_own_attributes_prototype(networks, rule):
    images = cards.render()
    prototypes = np.array([images[ATTRIBUTES[:, rule] == a].mean(axis=0) for a in range(4)])
    imagined = reconstruct(networks, images, np.eye(3)[rule])
    distances = ((imagined[:, None] - prototypes) ** 2).sum(axis=(2, 3, 4))
    assert (distances.argmin(axis=1) == ATTRIBUTES[:, rule]).all()


@pytest.mark.parametrize("rule", range(3))
def test_the_whole_agent_moves_every_card_to_its_pile(networks, rule):
    agent = WholeAgent(networks)
    selected = np.tile(np.arange(3)[:, None] == rule, 64)
    assert (agent.sort(cards.CARDS, selected) == ATTRIBUTES[:, rule]).all()
    assert (agent.tabletop.view(PILE_POSITIONS[3]) == cards.render()[63]).all()
    assert not agent.tabletop.view(DECK_POSITION).any()


def test_the_fast_path_makes_the_whole_agents_choices(networks):
    whole = WholeAgent(networks)
    for seed, parameters in enumerate(draw_parameters(Ranges(), 6, np.random.default_rng(0))):
        slow, fast = (
            trace(agent, parameters, PROCEDURE, np.random.default_rng(seed))
            for agent in (whole, RuleLevelAgent())
        )
        assert len(slow) >= 60
        assert slow.equals(fast)


def test_the_fast_path_scores_as_plain_agents_with_the_same_random_numbers():
    parameters = draw_parameters(Ranges(), 300, np.random.default_rng(0))
    rng = np.random.default_rng(1)
    decks, uniforms = ATTRIBUTES[cards.shuffle(300, rng).T], rng.random((128, 300), np.float32).T
    plain = [
        plain_agent.score(plain_agent.play(*session), 6)
        for session in zip(parameters.tolist(), decks.tolist(), uniforms.tolist(), strict=True)
    ]
    assert play(parameters, PROCEDURE, np.random.default_rng(1)).tolist() == plain


@pytest.mark.parametrize(("tau", "shares"), [(0.2, softmax([1, 3.5, 2.5])), (0, [0, 1, 0])])
def test_selection_follows_the_softmax(tau, shares):
    memory = WorkingMemory(np.tile([0, 0, tau, 0], (1000, 1)))
    memory.units[:] = [[0.2], [0.7], [0.5]]
    selected = memory.select((np.arange(1000) + 0.5) / 1000)
    assert selected.mean(axis=1) == pytest.approx(shares, abs=0.001)


@pytest.mark.parametrize(
    ("parameters", "check"),
    [
        ([0.49, 0.97, 0.10, 0.81], [6.0, 12.2, 5.6, 6.6, 0.3]),
        ([0.14, 0.14, 0.13, 0.14], [5.9, 23.5, 12.6, 10.9, 1.1]),
        ([0.49, 0.97, 0.40, 0.81], [0.7, 47.2, 18.0, 29.2, 2.8]),
    ],
)
def test_means_match_a_separate_implementation(parameters, check):
    """The check values are means of 1000 sessions, rounded to one decimal."""
    draws = simulate(np.array([parameters] * 5), 10_000, PROCEDURE, np.random.default_rng(0))
    standard_error = np.sqrt(draws.covariances.mean(axis=0).diagonal() / 1000)
    assert (abs(draws.means.mean(axis=0) - check) < 0.05 + 4 * standard_error).all()


def test_summaries_are_those_of_the_sessions():
    parameters = draw_parameters(Ranges(), 3, np.random.default_rng(0))
    draws = simulate(parameters, 20, PROCEDURE, np.random.default_rng(1))
    last = play(parameters.repeat(20, axis=0), PROCEDURE, np.random.default_rng(1).spawn(1)[0])[40:]
    assert draws.means[2] == pytest.approx(last.mean(axis=0))
    assert draws.covariances[2] == pytest.approx(np.cov(last.T), abs=1e-4)


def test_the_table_follows_its_seed_and_ranges():
    given = {"draws": "100", "search_draws": "50", "ranges": {"lambda": ["0.2", "0.3"]}}
    settings = Simulations.parse(given, "config")
    first, again, other = (simulate_table(PROCEDURE, settings, seed) for seed in (1, 1, 2))
    assert (first.prior.means == again.prior.means).all()
    assert (first.prior.means != other.prior.means).any()
    assert abs(first.search.parameters[:, 3] - 0.25).max() <= 0.05


def test_memory_grows_only_by_the_summaries():
    def working_memory(count):
        rng = np.random.default_rng(0)
        parameters = draw_parameters(Ranges(), count, rng)
        tracemalloc.start()
        draws = simulate(parameters, 100, PROCEDURE, rng)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak - draws.means.nbytes - draws.covariances.nbytes

    assert working_memory(2000) < 1.05 * working_memory(400)

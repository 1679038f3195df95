"""The papers' genetic algorithms, which are the baseline of our claims."""

from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest

from evotick_evolution.kinds.base import Kind
from evotick_evolution.searches.paper import PaperGa

UNMUTATED = SimpleNamespace(paper_mutate=lambda genome, _stream: genome, crossover=Kind().crossover)


def children_of(ranked_count, **settings):
    """Each parent's genes all hold its rank, so a child shows whose they are. The elite is left out."""
    ranked = np.repeat(np.arange(ranked_count)[:, None], 50, axis=1)
    return np.array(PaperGa(**settings).breed(UNMUTATED, ranked, np.random.default_rng(0))[1:])


def test_six_children_in_ten_are_cut_at_one_point_anywhere():
    children = children_of(1000, population=10_000)
    changes = children[:, 1:] != children[:, :-1]
    assert changes.sum(axis=1).max() == 1
    assert changes.any(axis=1).mean() == pytest.approx(0.6, abs=0.015)
    assert changes.sum(axis=0).min() > 6000 / 49 / 2


def test_selection_is_linear_in_rank():
    children = children_of(4, population=10_000, crossover=1)
    for parents in (children[:, 0], children[:, -1]):
        assert np.bincount(parents) / len(parents) == pytest.approx([0.4, 0.3, 0.2, 0.1], abs=0.015)


def test_truncation_gives_the_best_fifth_five_children_each():
    children = children_of(100, population=100, truncation=0.2, crossover=1)
    for parents in (children[:, 0], children[:, -1]):
        assert Counter([0, *parents.tolist()]) == dict.fromkeys(range(20), 5)

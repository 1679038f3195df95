import numpy as np
import pytest

from evotick_evolution.studies.statistics import Sample, compare_all, confidence_band, median


def solved(*values):
    return Sample(values, [False] * len(values))


def failed(*values):
    return Sample(values, [True] * len(values))


def test_separate_samples_have_the_exact_p_and_are_corrected_for_three_pairs():
    first, *_ = compare_all({"a": solved(1, 2, 3, 4, 5), "b": solved(6, 7, 8, 9, 10), "c": solved(1, 9)})
    assert first == ("a", "b", 0, pytest.approx(2 / 252), pytest.approx(6 / 252), 0)


def test_ties_count_half_and_shrink_the_variance():
    (result,) = compare_all({"a": solved(1, 2, 2, 3), "b": solved(2, 3, 4, 4)})
    # U = 2.5; variance = 16 / 12 * (9 - 36 / 56); z = (8 - 2.5 - 0.5) / 3.338.
    assert (result.u, result.a12, result.p) == (2.5, 2.5 / 16, pytest.approx(0.1342, abs=1e-4))


def test_failures_tie_for_last_whatever_they_spent():
    assert compare_all({"a": failed(100, 101), "b": failed(140, 150)})[0][2:] == (2, 1, 1, 0.5)
    assert compare_all({"a": failed(100, 100), "b": solved(10, 20)})[0].a12 == 1
    # A success after the other's budget ran out is not known to be the quicker.
    assert compare_all({"a": failed(100, 100), "b": solved(500, 600)})[0].a12 == 0.5


def test_medians_with_censoring():
    assert [median(solved(3, 1, 2)), median(solved(1, 2, 3, 10)), median(failed(5, 6))] == [2, 2.5, None]
    assert median(Sample([1, 2, 3, 9, 9], [False, False, False, True, True])) == 3
    assert median(Sample([1, 2, 9, 9], [False, False, True, True])) is None


def test_a_confidence_band():
    mean, reach = confidence_band(np.array([[1.0], [2.0], [3.0]]))
    assert (mean[0], reach[0]) == (2, pytest.approx(4.3027 / np.sqrt(3), abs=1e-4))

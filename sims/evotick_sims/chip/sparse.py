"""Sparse LU without pivoting, on eight matrices with one pattern. `plan` describes the layout."""

from evotick_runtime.arrays import Floats
from evotick_runtime.compile.kernels import inlined
from evotick_runtime.compile.lanes import Lanes, absolute, load, store, where
from evotick_sims.chip.plan import Rows


@inlined
def factorise(
    matrix: Floats, nodes: int, entries: int, column_sizes: Rows, fill_rows: Rows, mirror: Lanes, added: Floats
) -> None:
    """Replace the matrix with unit L, the inverse of the diagonal, and unit U.

    In the `mirror` lanes a negative pivot changes sign, and `added` gets what that added to the diagonal.
    """
    first, filled = nodes, 0
    for pivot in range(nodes):
        diagonal = load(matrix, pivot)
        extra = where(mirror, absolute(diagonal) - diagonal, 0.0)
        store(added, pivot, extra)
        inverse = 1.0 / (diagonal + extra)
        store(matrix, pivot, inverse)
        end = first + column_sizes[pivot]
        for below in range(first, end):
            factor = load(matrix, below) * inverse
            store(matrix, below, factor)
            for beside in range(first + entries, end + entries):
                target = fill_rows[filled]
                store(matrix, target, load(matrix, target) - factor * load(matrix, beside))
                filled += 1
        for beside in range(first + entries, end + entries):
            store(matrix, beside, load(matrix, beside) * inverse)
        first = end


@inlined
def _substitute(matrix: Floats, substitutions: Rows, vector: Floats) -> None:
    for step in range(len(substitutions)):
        target, entry, source = substitutions[step, 0], substitutions[step, 1], substitutions[step, 2]
        store(vector, target, load(vector, target) - load(matrix, entry) * load(vector, source))


@inlined
def solve(matrix: Floats, nodes: int, entries: int, substitutions: Rows, vector: Floats) -> None:
    """Replace the right-hand side in `vector` with the solution."""
    _substitute(matrix, substitutions[:entries], vector)
    for node in range(nodes):
        store(vector, node, load(vector, node) * load(matrix, node))
    _substitute(matrix, substitutions[entries : 2 * entries], vector)

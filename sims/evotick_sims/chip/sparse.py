"""Sparse LU without pivoting, on eight matrices with one pattern. `plan` describes the layout.

A matrix has two parts on its diagonal, with nothing between them, and each is factored and solved on its own.
"""

from evotick_runtime.arrays import Floats
from evotick_runtime.compile.kernels import inlined
from evotick_runtime.compile.lanes import Lanes, absolute, load, store, where
from evotick_sims.chip.plan import ENTRIES, FILLS, NODES, Plan


@inlined
def reset(plan: Plan, part: int, matrix: Floats) -> None:
    """To the conductances without the transistors."""
    start, end, nodes, entries = plan.parts[part], plan.parts[part + 1], plan.sizes[0], plan.sizes[1]
    for row in range(start[NODES], end[NODES]):
        store(matrix, row, plan.linear_siemens[row])
    for row in range(nodes + start[ENTRIES], nodes + end[ENTRIES]):
        store(matrix, row, plan.linear_siemens[row])
        store(matrix, row + entries, plan.linear_siemens[row + entries])


@inlined
def factorise(plan: Plan, part: int, matrix: Floats, mirror: Lanes, added: Floats) -> None:
    """Replace the matrix with unit L, the inverse of the diagonal, and unit U.

    In the `mirror` lanes a negative pivot changes sign, and `added` gets what that added to the diagonal.
    """
    start, entries = plan.parts[part], plan.sizes[1]
    first, filled = plan.sizes[0] + start[ENTRIES], start[FILLS]
    for pivot in range(start[NODES], plan.parts[part + 1, NODES]):
        diagonal = load(matrix, pivot)
        extra = where(mirror, absolute(diagonal) - diagonal, 0.0)
        store(added, pivot, extra)
        inverse = 1.0 / (diagonal + extra)
        store(matrix, pivot, inverse)
        end = first + plan.column_sizes[pivot]
        for below in range(first, end):
            factor = load(matrix, below) * inverse
            store(matrix, below, factor)
            for beside in range(first + entries, end + entries):
                target = plan.fill_rows[filled]
                store(matrix, target, load(matrix, target) - factor * load(matrix, beside))
                filled += 1
        for beside in range(first + entries, end + entries):
            store(matrix, beside, load(matrix, beside) * inverse)
        first = end


@inlined
def _substitute(plan: Plan, first: int, end: int, matrix: Floats, vector: Floats) -> None:
    substitutions = plan.substitutions[first:end]
    for step in range(len(substitutions)):
        target, entry, source = substitutions[step, 0], substitutions[step, 1], substitutions[step, 2]
        store(vector, target, load(vector, target) - load(matrix, entry) * load(vector, source))


@inlined
def solve(plan: Plan, part: int, matrix: Floats, vector: Floats) -> None:
    """Replace the right-hand side in `vector` with the solution."""
    start, end, steps = plan.parts[part], plan.parts[part + 1], 2 * plan.sizes[1]
    _substitute(plan, start[ENTRIES], end[ENTRIES], matrix, vector)
    for node in range(start[NODES], end[NODES]):
        store(vector, node, load(vector, node) * load(matrix, node))
    _substitute(plan, steps - end[ENTRIES], steps - start[ENTRIES], matrix, vector)

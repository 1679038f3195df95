"""A search of your own: the cross-entropy method. It resumes, validates and reports like ours."""

import numpy as np

import evotick


class CrossEntropy(evotick.Search):
    elites: int = 6  # A setting, beside `population`.

    class State(evotick.SearchState):
        extra_deviation: float = 0.5

    def step(self, state, evaluate, stream):
        elite = np.array(state.ranked[: self.elites] or [evaluate.kind.initial(stream) for _ in range(self.elites)])
        deviation = elite.std(axis=0) + state.extra_deviation
        rows = stream.normal(elite.mean(axis=0), deviation, (self.population, elite.shape[1]))
        genomes = evaluate.kind.from_floats(rows)
        state = state.replace(extra_deviation=0.9 * state.extra_deviation)
        return state.ranked_by(genomes, evaluate(genomes))


search, controller = CrossEntropy(population=40), {"kind": "mlp", "hidden": []}
result = evotick.evolve("avoid", search=search, settings={"controller": controller}, generations=60, out="runs/cem")
print(result.fitness, result.report)

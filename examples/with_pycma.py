"""CMA-ES on evotick's evaluator. Needs `pip install cma`."""

import cma

import evotick

with evotick.Evaluator("avoid", settings={"controller": {"kind": "mlp", "hidden": []}}) as evaluator:
    search = cma.CMAEvolutionStrategy([0.0] * evaluator.size, 1.0, {"seed": 1, "popsize": 24, "verbose": -9})
    for _ in range(40):
        genomes = search.ask()
        search.tell(genomes, (-evaluator(genomes).score).tolist())
    champion = evaluator.champion(search.result.xfavorite)

result = evotick.evaluate(champion)
print(result.fitness)

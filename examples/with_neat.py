"""NEAT in evotick's simulator, and then its winner live. Needs `pip install neat-python`."""

from pathlib import Path

import neat

import evotick

parts = neat.DefaultGenome, neat.DefaultReproduction, neat.DefaultSpeciesSet, neat.DefaultStagnation
config = neat.Config(*parts, Path(__file__).with_name("neat.ini"))


def controller_of(genome):
    network = neat.nn.FeedForwardNetwork.create(genome, config)
    return lambda senses: dict(
        zip(("left", "right"), network.activate([senses[name] for name in evotick.IR_NAMES]), strict=True)
    )


def score(genomes, _config):
    for _, genome in genomes:
        genome.fitness = evotick.simulate(controller_of(genome), trials=3, settings={"trial.duration_s": 60}).score


winner = controller_of(neat.Population(config, seed=1).run(score, 20))
print(evotick.evaluate(winner, trials=24).fitness)
print(evotick.run(winner, seconds=2))

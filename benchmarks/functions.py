"""Robot-steps a second through `evaluate`, on one core: users' own functions beside the built-in `mlp`."""

import json
import statistics
import time

import numpy as np

import evotick

TRIALS, ROUNDS = 1000, 5
SETTINGS = {"controller": "mlp", "trial.contact_ends": False}


def on_arrays(senses):
    turn = np.tanh(senses["ir_front_left"] + senses["ir_front"] - senses["ir_front_right"])
    return {"left": 0.8 + 2 * turn, "right": 0.8 - 2 * turn}


def on_numbers(senses):
    return {"left": 1, "right": -1 if senses["ir_front"] > 0.2 else 1}


def steps_a_second(controller, trials):
    start_s = time.process_time()
    steps = evotick.evaluate(controller, trials=trials, settings=SETTINGS, workers=1).steps
    return steps / (time.process_time() - start_s)


def main():
    with evotick.Evaluator(settings=SETTINGS, workers=1) as evaluator:
        mlp = evaluator.champion(np.random.default_rng(0).normal(size=evaluator.size))
    jobs = {"mlp": (mlp, TRIALS), "on_arrays": (on_arrays, TRIALS), "on_numbers": (on_numbers, TRIALS // 10)}
    rounds = [{name: steps_a_second(*job) for name, job in jobs.items()} for _ in range(ROUNDS + 1)][1:]
    print(json.dumps({name: round(statistics.median(each[name] for each in rounds)) for name in jobs}))


if __name__ == "__main__":
    main()

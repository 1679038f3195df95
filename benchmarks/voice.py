"""Word accuracy on the Free Spoken Digit Dataset: takes 10-49 train, and takes 0-9 test.

python benchmarks/voice.py FOLDER    # It holds <word>/<speaker>_<take>.wav for two words.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np

import evotick


def accuracy(files, trained_on, tested_on, folder, workers):
    def chosen(speakers, takes):
        return [file for file in files if file.stem.split("_")[0] in speakers and int(file.stem.split("_")[1]) in takes]

    for file in chosen(trained_on, range(10, 50)):
        (folder / "data" / file.parent.name).mkdir(parents=True, exist_ok=True)
        shutil.copy(file, folder / "data" / file.parent.name)
    run = evotick.evolve("voice", data=folder / "data", out=folder / "run", workers=workers, progress=False)
    tests = chosen(tested_on, range(10))
    right = np.equal(evotick.listen(run.champion, tests).labels, [file.parent.name for file in tests])
    print(trained_on, tested_on, run.evaluations, run.reached, right.mean(), file=sys.stderr, flush=True)
    return float(right.mean())


def main(workers=None):
    files = sorted(Path(sys.argv[1]).glob("*/*.wav"))
    speakers = sorted({file.stem.split("_")[0] for file in files})
    plans = {
        "one speaker": [([each], [each]) for each in speakers],
        "all speakers": [(speakers, speakers)],
        "a speaker left out": [([other for other in speakers if other != each], [each]) for each in speakers],
    }
    with tempfile.TemporaryDirectory() as folder:
        results = {
            name: [accuracy(files, *pair, Path(folder, f"{name} {n}"), workers) for n, pair in enumerate(pairs)]
            for name, pairs in plans.items()
        }
    print(json.dumps({name: {"mean": float(np.mean(each)), "each": each} for name, each in results.items()}))


if __name__ == "__main__":
    main()

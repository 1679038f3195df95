"""Choose where genomes are scored."""

from evotick_evolution.benches import Bench, LocalBench
from evotick_evolution.experiment import Experiment


def open_bench(experiment: Experiment, chip_url: str | None, workers: int | None) -> Bench:
    if chip_url is None:
        return LocalBench(experiment, workers)
    from evotick_evolution.remote import RemoteBench

    return RemoteBench(experiment, chip_url)

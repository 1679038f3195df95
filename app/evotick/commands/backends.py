"""Choose where genomes are scored."""

from collections.abc import Sequence

from evotick_evolution.evaluation.backends import Bench, LocalBench

ChipUrls = str | Sequence[str] | None


def open_bench(chip: ChipUrls, workers: int | None) -> Bench:
    if not chip:
        return LocalBench(workers)
    from evotick_evolution.evaluation.remote_chips import RemoteBench

    return RemoteBench([chip] if isinstance(chip, str) else chip)

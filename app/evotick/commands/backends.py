"""Choose where genomes are scored."""

from collections.abc import Sequence

from evotick_evolution.evaluation.backends import Backend, LocalBackend

ChipUrls = str | Sequence[str] | None


def open_backend(chip: ChipUrls, workers: int | None) -> Backend:
    if not chip:
        return LocalBackend(workers)
    from evotick_evolution.evaluation.remote_chips import RemoteChips

    return RemoteChips([chip] if isinstance(chip, str) else chip)

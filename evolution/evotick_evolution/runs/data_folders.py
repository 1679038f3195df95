"""The survey or the recordings that an experiment refers to, and does not carry."""

import hashlib
from contextlib import suppress
from pathlib import Path

from msgspec import structs

from evotick_evolution.runs.experiment import Experiment
from evotick_evolution.tasks.voice.vocabulary import sound_files
from evotick_runtime.errors import InputError


def data_folder(experiment: Experiment) -> str:
    """Empty if there is none."""
    return experiment.voice.data if experiment.voice else experiment.camera.survey if experiment.camera else ""


def data_files(experiment: Experiment) -> list[Path]:
    """The files in it that are read."""
    if not (folder := data_folder(experiment)):
        return []
    if experiment.voice:
        return [file for word in experiment.voice.words for file in sound_files(Path(folder, word))]
    from evotick_sims.sensors.panorama.sampled import FILES  # Late, as a live run must not wait for numba.

    return [Path(folder, name) for name in FILES]


def with_data_folder(experiment: Experiment, folder: str) -> Experiment:
    if experiment.voice:
        return structs.replace(experiment, voice=structs.replace(experiment.voice, data=folder))
    assert experiment.camera
    return structs.replace(experiment, camera=structs.replace(experiment.camera, survey=folder))


def with_data_digest(experiment: Experiment) -> Experiment:
    files, digest = data_files(experiment), hashlib.sha256()
    for path in files:
        try:
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from None
    return structs.replace(experiment, data_digest=digest.hexdigest()[:16] if files else "")


def with_data_found(experiment: Experiment, file: Path) -> Experiment:
    """If the data has gone from its place, it may have been moved together with the `file` that names it."""
    folder = Path(data_folder(experiment))
    if not experiment.data_digest or folder.is_dir():
        return experiment
    for parent in file.resolve().parents:
        for first in range(len(folder.parts), 0, -1):
            moved = with_data_folder(experiment, str(parent.joinpath(*folder.parts[first:])))
            with suppress(InputError):
                if with_data_digest(moved) == moved:
                    return moved
    return experiment

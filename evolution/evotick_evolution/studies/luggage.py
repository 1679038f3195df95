"""Carry an experiment's data folders to workers that share no file system."""

import hashlib
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from msgspec import structs

from evotick_evolution.experiment import Experiment
from evotick_evolution.voice.vocabulary import sound_files
from evotick_sims.vision.sampled import FILES

Luggage = Mapping[str, Mapping[str, bytes]]
"""For each folder, the files in it that are read."""

_unpacked: dict[str, tempfile.TemporaryDirectory[str]] = {}


def luggage_for(experiments: Iterable[Experiment]) -> Luggage:
    luggage: dict[str, dict[str, bytes]] = {}
    for experiment in experiments:
        for folder, file in _files(experiment):
            luggage.setdefault(folder, {})[file.relative_to(folder).as_posix()] = file.read_bytes()
    return luggage


def unpacked_here(experiment: Experiment, luggage: Luggage) -> Experiment:
    if experiment.camera and experiment.camera.survey in luggage:
        camera = structs.replace(experiment.camera, survey=_folder_of(luggage[experiment.camera.survey]))
        return structs.replace(experiment, camera=camera)
    if experiment.voice and experiment.voice.data in luggage:
        voice = structs.replace(experiment.voice, data=_folder_of(luggage[experiment.voice.data]))
        return structs.replace(experiment, voice=voice)
    return experiment


def _files(experiment: Experiment) -> Iterator[tuple[str, Path]]:
    if experiment.camera and (folder := experiment.camera.survey):
        yield from ((folder, Path(folder, name)) for name in FILES)
    if experiment.voice and (folder := experiment.voice.data):
        yield from ((folder, file) for word in experiment.voice.words for file in sound_files(Path(folder, word)))


def _folder_of(files: Mapping[str, bytes]) -> str:
    digest = hashlib.sha256(b"".join(name.encode() + content for name, content in files.items())).hexdigest()
    if digest not in _unpacked:
        folder = tempfile.TemporaryDirectory(prefix="evotick-")
        for name, content in files.items():
            Path(folder.name, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder.name, name).write_bytes(content)
        _unpacked[digest] = folder
    return _unpacked[digest].name

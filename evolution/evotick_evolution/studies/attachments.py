"""Carry an experiment's data folders to workers that share no file system."""

import hashlib
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from evotick_evolution.runs.data_folders import data_files, data_folder, with_data_folder
from evotick_evolution.runs.experiment import Experiment
from evotick_runtime.output import make_folder, write_atomically

Attachments = Mapping[str, Mapping[str, bytes]]
"""For each folder, the files in it that are read."""

_unpacked: dict[str, tempfile.TemporaryDirectory[str]] = {}


def attachments_for(experiments: Iterable[Experiment]) -> Attachments:
    attachments: dict[str, dict[str, bytes]] = {}
    for experiment in experiments:
        folder = data_folder(experiment)
        for file in data_files(experiment):
            attachments.setdefault(folder, {})[file.relative_to(folder).as_posix()] = file.read_bytes()
    return attachments


def unpacked_here(experiment: Experiment, attachments: Attachments) -> Experiment:
    folder = data_folder(experiment)
    return with_data_folder(experiment, _folder_of(attachments[folder])) if folder in attachments else experiment


def _folder_of(files: Mapping[str, bytes]) -> str:
    digest = hashlib.sha256(b"".join(name.encode() + content for name, content in files.items())).hexdigest()
    if digest not in _unpacked:
        folder = tempfile.TemporaryDirectory(prefix="evotick-")
        for name, content in files.items():
            make_folder(Path(folder.name, name).parent)
            write_atomically(Path(folder.name, name), content)
        _unpacked[digest] = folder
    return _unpacked[digest].name

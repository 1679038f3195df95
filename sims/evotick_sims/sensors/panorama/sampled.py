"""A surveyed room on disk: `world.json` beside `views.npy`, which every process maps and none copies."""

import io
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np
from msgspec import Meta

from evotick_runtime.errors import InputError
from evotick_runtime.files import check_version, read_text
from evotick_runtime.output import write_atomically
from evotick_sims.arena import Arena, Length, Point
from evotick_sims.sensors.panorama.room import VIEW_SHAPE, Room

VERSION = 1
FILES = ("world.json", "views.npy")
_UNSURVEYED_CM = 20.0
"""How far from the grid a wall may be. A robot cannot be placed against one."""


class _Header(msgspec.Struct):
    version: Annotated[int, Meta(ge=0)]
    first_cm: Point = (0.0, 0.0)
    step_cm: tuple[Length, Length] = (1.0, 1.0)


def save_room(folder: Path, room: Room) -> None:
    views = io.BytesIO()
    np.save(views, room.views, allow_pickle=False)
    write_atomically(folder / FILES[1], views.getvalue())
    write_atomically(folder / FILES[0], msgspec.json.encode(_Header(VERSION, room[1:3], room[3:5])))


def load_room(folder: Path) -> Room:
    try:
        header = msgspec.json.decode(read_text(folder / FILES[0], 2**20), type=_Header)
        check_version(header.version, VERSION, folder / FILES[0])
        views = np.asarray(np.lib.format.open_memmap(folder / FILES[1], mode="c"))
        is_grid = views.ndim == 6 and views.size and views.flags.c_contiguous
        if not (is_grid and views.dtype == np.uint8 and views.shape[3:] == VIEW_SHAPE):
            raise ValueError(f"{FILES[1]} does not hold panoramas")
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"{folder} is not a finished survey ({error}); make one with `evotick survey`") from None
    return Room(views, *map(float, (*header.first_cm, *header.step_cm)))


def room_for(arena: Arena, folder: Path) -> Room:
    room = load_room(folder)
    first_cm = np.array(room[1:3])
    last_cm = first_cm + (np.array(room.views.shape[:2]) - 1) * room[3:5]
    if max(*first_cm, *([arena.width_cm, arena.height_cm] - last_cm)) > _UNSURVEYED_CM + max(room[3:5]):
        raise InputError(
            f"the survey in {folder} covers ({first_cm[0]:g}, {first_cm[1]:g}) to ({last_cm[0]:g}, "
            f"{last_cm[1]:g}) cm, which is not the arena of {arena.width_cm:g} x {arena.height_cm:g} cm; "
            "set the arena's size to the room's"
        )
    return room

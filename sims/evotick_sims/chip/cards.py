"""A file of SPICE model cards for a process's two transistors."""

import re
from itertools import product
from pathlib import Path
from typing import NamedTuple

from evotick_runtime.errors import DeviceError, InputError
from evotick_runtime.files import read_limited
from evotick_sims.chip.ngspice import Ngspice
from evotick_sims.chip.process import LENGTHS_UM

MAX_FILE_BYTES = 4 * 2**20
UNIT_WIDTH_UM = 4.0
"""A transistor is a multiple of one this wide, as foundries' cards are not meant for the narrowest."""

_MODEL = re.compile(r"\.model\s+([\w.]+)\s+([np]mos)\b", re.IGNORECASE)
_COMMENT = re.compile(r"^\s*\*.*|(?:;|\s\$).*", re.MULTILINE)
_PLAIN = re.compile(r"[\w\s.,=+()-]+", re.ASCII)


class Cards(NamedTuple):
    path: Path
    nmos: str
    pmos: str
    """The names of the two models."""
    statements: tuple[str, ...]
    """Only the `.model` statements, each on one line. Nothing else in the file is ever run."""

    def transistor(self, name: object, polarity: int, nodes: str, width_um: float, length_um: float) -> str:
        """`nodes` are the drain, the gate, the source and the bulk."""
        size = f"w={UNIT_WIDTH_UM:g}u l={length_um:g}u m={width_um / UNIT_WIDTH_UM:g}"
        return f"M{name} {nodes} {self.nmos if polarity > 0 else self.pmos} {size}"

    def check(self, ngspice: Ngspice) -> None:
        """Raise InputError unless ngspice can use them at every length."""
        sizes = enumerate(product((1, -1), LENGTHS_UM))
        ngspice.load([*self.statements, "v1 a 0 0", *(self.transistor(n, p, "a a 0 0", 1, um) for n, (p, um) in sizes)])
        try:
            ngspice.operating_point({}, ["v(a)"])
        except DeviceError as error:
            raise InputError(f"{self.path}: {error}") from None


def read_cards(source: str | Path) -> Cards:
    path = Path(source).expanduser()
    # Statements are ASCII, and comments may be in any encoding.
    text = read_limited(path, MAX_FILE_BYTES).decode("utf-8-sig", "replace")
    lines = (line.strip() for line in _COMMENT.sub("", text).splitlines())
    joined = "\n".join(filter(None, lines)).replace("\n+", " ").splitlines()
    statements = tuple(line for line in joined if _MODEL.match(line))
    if odd := next((line for line in statements if not _PLAIN.fullmatch(line)), None):
        raise InputError(
            f"{path}: {_PLAIN.sub('', odd)[0]!r} has no place in the card that begins {odd[:30]!r}; give plain numbers"
        )
    models = [found for line in statements if (found := _MODEL.match(line))]
    names = []
    for kind in ("nmos", "pmos"):
        # Cards for different sizes of one model are named n.1, n.2 and so on.
        found_names = {re.sub(r"\.\d+$", "", found[1].lower()) for found in models if found[2].lower() == kind}
        if len(found_names) != 1:
            raise InputError(
                f"{path} has {len(found_names)} {kind.upper()} models; "
                "give a file with the `.model` cards of one NMOS and one PMOS transistor, at one corner"
            )
        names.append(found_names.pop())
    return Cards(path.resolve(), names[0], names[1], statements)

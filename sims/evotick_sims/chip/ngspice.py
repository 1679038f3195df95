"""The program ngspice, at the end of a pipe."""

import re
import shutil
import subprocess
from collections.abc import Iterable, Sequence
from contextlib import suppress
from subprocess import PIPE, STDOUT
from typing import Self

import platformdirs

from evotick_runtime.errors import DeviceError, InputError

_DONE = "evotick-is-waiting"
_VALUE = re.compile(r"^\S+ = (\S+)$", re.MULTILINE)
_COMPLAINT = re.compile(r"^.*(?:error|fatal|unable|abort).*", re.MULTILINE | re.IGNORECASE)


class Ngspice:
    """Use it in a `with` block. It also ends when this process does, as its input then closes."""

    def __init__(self) -> None:
        # On Windows, the plain name opens a window.
        if not (program := shutil.which("ngspice_con") or shutil.which("ngspice")):
            raise InputError("this needs the program ngspice; install it, and put it on the PATH")
        folder = platformdirs.user_cache_dir("evotick", ensure_exists=True)  # It writes a log wherever it runs.
        self._process = subprocess.Popen(
            [program, "--pipe", "--no-spiceinit"],
            stdin=PIPE,
            stdout=PIPE,
            stderr=STDOUT,
            cwd=folder,
            encoding="latin-1",
        )
        self._loading = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self._process.kill()
        self._process.communicate()

    def load(self, lines: Iterable[str]) -> None:
        """Put a circuit in place of any earlier one."""
        self._ask(["remcirc"])
        self._loading = self._ask(f"circbyline {line}" for line in ("evotick", *lines, ".end"))

    def operating_point(self, sources_v: dict[str, float], vectors: Sequence[str]) -> list[float]:
        """Set these voltage sources, solve the circuit, and return voltages such as `v(a)` or currents as `i(v1)`."""
        changes = [f"alter {name} {volts:.9g}" for name, volts in sources_v.items()]
        text = self._ask([*changes, "op", f"print {' '.join(vectors)}", "destroy all"])
        if len(values := _VALUE.findall(text)) != len(vectors):
            causes = dict.fromkeys(line.strip() for line in _COMPLAINT.findall(self._loading + text))
            raise DeviceError(f"ngspice could not solve the circuit: {'; '.join(list(causes)[:3])}")
        return [*map(float, values)]

    def _ask(self, commands: Iterable[str]) -> str:
        assert self._process.stdin and self._process.stdout
        lines: list[str] = []
        with suppress(BrokenPipeError):
            for command in commands:
                self._process.stdin.write(command + "\n")
            self._process.stdin.write(f"echo {_DONE}\n")
            self._process.stdin.flush()
        for line in self._process.stdout:
            if line.rstrip().endswith(_DONE) and "echo" not in line:
                return "".join(lines)
            lines.append(line)
        raise DeviceError(f"ngspice has ended: {' '.join(''.join(lines[-5:]).split())}")

"""Device URLs: `tcp://host:port`, `serial:///dev/ttyUSB0?baud=57600` or `serial://COM3`."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import parse_qsl, unquote, urlsplit

from evotick_runtime.errors import InputError

LINK_SCHEMES = ("tcp", "serial")

_EXAMPLES = "tcp://192.168.1.20:4000, serial:///dev/ttyUSB0, serial://COM3 or ros2://"
_LOGIN = re.compile(r"^(\w+:/+|).*@", re.DOTALL)
_SECRET_OPTION = re.compile(r"([?&;/]\w*(?:pas|pwd|pw|token|key|auth)\w*=).*", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True)
class Address:
    url: str
    """It holds no secret: a device on a link has no login, and no option is one."""
    place: str
    """A host name, the path of a serial port, or what follows a driver's own scheme."""
    port: int | None
    """The TCP port, or `None` on a serial link."""
    options: Mapping[str, str]

    def number(self, option: str, default: float) -> float:
        text = self.options.get(option, default)
        try:
            value = float(text)
        except ValueError:
            value = math.nan
        if not 0 < value < math.inf:
            raise InputError(f"{option} in {self.url} must be a positive number, not {text!r}")
        return value

    def whole_number(self, option: str, least: int, most: int) -> int | None:
        if (text := self.options.get(option)) is None:
            return None
        if not (re.fullmatch("[0-9]{1,9}", text) and least <= int(text) <= most):
            raise InputError(f"{option} in {self.url} must be a whole number from {least} to {most}, not {text!r}")
        return int(text)


def without_secrets(url: str) -> str:
    """For messages. It goes by the text, as a URL with a stray character in its password does not parse as meant."""
    return _SECRET_OPTION.sub(r"\1***", _LOGIN.sub(r"\1", url))


def parse_address(url: str, device_options: Sequence[str] = (), schemes: Sequence[str] = LINK_SCHEMES) -> Address:
    shown = without_secrets(url)
    if "@" in url and not url.startswith("serial:"):
        raise InputError(f"{shown!r} is not a device URL, which takes no login; write it like {_EXAMPLES}")
    try:
        parts = urlsplit(url)
        port = None if parts.scheme == "serial" else parts.port
    except ValueError as error:
        raise InputError(f"{shown!r} is not a device URL ({error}); write it like {_EXAMPLES}") from None
    place = parts.hostname if port or parts.scheme == "tcp" else unquote(parts.netloc + parts.path)
    if parts.scheme not in schemes or (
        parts.scheme in LINK_SCHEMES and not (place and (port or parts.scheme != "tcp"))
    ):
        raise InputError(f"{shown!r} is not a device URL; write it like {_EXAMPLES}")
    known = [*device_options, "timeout", *["baud"] * (parts.scheme == "serial")]
    options: dict[str, str] = {}
    for name, value in parse_qsl(parts.query, keep_blank_values=True):
        if name not in known or name in options:
            problem = "repeats the" if name in options else "has an unknown"
            raise InputError(f"{shown} {problem} option {name!r}; its options are {', '.join(known)}")
        options[name] = value
    return Address(url, place or "", port, options)

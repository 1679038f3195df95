"""Make sure of the kind of robot, with requests that change nothing."""

import re
from collections.abc import Sequence

from evotick_drivers.robots.model import RobotModel
from evotick_drivers.robots.sercom.models import MODELS
from evotick_drivers.robots.sercom.protocol import parse_values
from evotick_drivers.robots.sercom.session import Session
from evotick_runtime.errors import DeviceError, InputError


async def check_identity(session: Session, named: RobotModel, proximity_reply: bytes) -> None:
    """Raise `InputError` if it is of another kind than the one `named`, and `DeviceError` if that is not clear."""
    request = named.proximity.request
    count = len(parse_values(request, proximity_reply, request.lower()))
    others = [model for model in MODELS.values() if model.name != named.name and model.proximity.fits(count)]
    fits = named.proximity.fits(count)
    if fits and not (others and named.signatures):
        return
    proven = await _first_proven(session, [named] * fits + others, {request: proximity_reply})
    if proven is named:
        return
    link = session.link
    if proven is not None:
        raise InputError(f"{link.name} answers as the model {proven.name}, not {named.name}; {_advice([proven])}")
    if fits:
        raise DeviceError(
            f"{link.name} did not answer {named.signatures[-1].request} as the model {named.name} does, "
            f"and the model {others[0].name} has as many sensors, so it is not safe to drive"
        )
    choices = others or [model for model in MODELS.values() if model.name != named.name]
    raise InputError(
        f"{link.name} answered {request} with {count} values, which no {named.name} does; {_advice(choices)}"
    )


async def _first_proven(session: Session, models: Sequence[RobotModel], replies: dict[str, bytes]) -> RobotModel | None:
    """What is already known is tried before anything more is asked."""
    claims = [(model, signature) for model in models for signature in model.signatures]
    for model, (request, pattern) in sorted(claims, key=lambda claim: claim[1].request not in replies):
        if request not in replies:
            try:
                replies[request] = await session.ask(request)
            except DeviceError:  # Another kind may refuse the request, or ignore it.
                replies[request] = b""
        if re.fullmatch(pattern, replies[request]):
            return model
    return None


def _advice(models: Sequence[RobotModel]) -> str:
    return "name its kind in the URL with " + " or ".join(f"?model={model.name}" for model in models)

"""The kinds of controller that `controller.kind` can name: ours, a plug-in's, and any that a script defines."""

from typing import TYPE_CHECKING

from evotick_evolution.kinds import arrays, fpta, hebbian, modulated, networks  # noqa: F401  Importing them defines them.
from evotick_evolution.kinds.base import Kind
from evotick_runtime.components import choice_of

if TYPE_CHECKING:
    AnyKind = Kind
else:
    AnyKind = choice_of(Kind, "controllers")

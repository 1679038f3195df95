"""The kinds of controller that `controller.kind` can name."""

from functools import reduce
from operator import or_
from typing import TYPE_CHECKING

from evotick_evolution.kinds.arrays import Dyna, Linear, Threshold
from evotick_evolution.kinds.base import Kind
from evotick_evolution.kinds.fpta import Fpta, Routing
from evotick_evolution.kinds.hebbian import Fixed, Plastic
from evotick_evolution.kinds.networks import Ctrnn, Mlp
from evotick_runtime.plugins import plugins

_BUILT_IN = (Fpta, Mlp, Ctrnn, Plastic, Fixed, Routing, Threshold, Linear, Dyna)

if TYPE_CHECKING:
    AnyKind = Kind
else:

    def __getattr__(name):
        """`AnyKind` is made when settings are first read, so that plug-ins can import all that they need."""
        if name != "AnyKind":
            raise AttributeError(name)
        return reduce(or_, (*_BUILT_IN, *plugins("controllers").values()))

"""The kinds of controller that `controller.kind` can name."""

from evotick_evolution.kinds.fpta import Fpta
from evotick_evolution.kinds.networks import Ctrnn, Mlp

AnyKind = Fpta | Mlp | Ctrnn

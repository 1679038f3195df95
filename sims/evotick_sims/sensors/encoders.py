"""Each wheel's measured speed."""

from typing import ClassVar

from numpy.typing import ArrayLike

from evotick_runtime.wheeled import WHEEL_SPEED_NAMES
from evotick_sims.scene import LEFT_WHEEL, RIGHT_WHEEL, Scene
from evotick_sims.sensors.base import Sensor


class Encoders(Sensor, frozen=True):
    """They read how fast the wheels turned over the last step, even if those slipped or the robot was blocked."""

    channels = WHEEL_SPEED_NAMES
    is_abstract: ClassVar[bool] = True

    def read(self, scene: Scene) -> ArrayLike:
        return scene.state[LEFT_WHEEL : RIGHT_WHEEL + 1]

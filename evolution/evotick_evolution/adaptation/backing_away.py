"""Give the next trial on a real robot a fair start."""

from collections.abc import Callable

from evotick_runtime.interfaces import Command, Controller, Observation
from evotick_runtime.wheeled import IR_NAMES, WHEEL_NAMES

LONGEST_S = 15.0
_SPEED, _REVERSING_S, _LONGEST_TURN_S = 0.8, 1.0, 1.5
_CLEAR, _IN_THE_WAY = 0.2, 0.4


class BackingAway(Controller):
    """Reverse from whatever is in the way, turn a little, and drive on until nothing is near. Then call `done`.

    `turn`, from -1 to 1, says which way to turn and how far.
    """

    def __init__(self, turn: float, done: Callable[[], None]) -> None:
        self._turn, self._done = turn, done

    def act(self, observation: Observation) -> Command:
        left, front_left, front, front_right, right, rear = levels = [observation.get(name, 0.0) for name in IR_NAMES]
        is_blocked = max(front, (front_left + front_right) / 2, front_left - 0.3, front_right - 0.3) > _IN_THE_WAY
        if is_blocked and rear < _IN_THE_WAY and observation.t_s < _REVERSING_S:
            forward, leftward = -1.0, 0.0
        elif is_blocked or observation.t_s < abs(self._turn) * _LONGEST_TURN_S:
            forward, leftward = 0.0, 1.0 if self._turn > 0 else -1.0
        elif max(levels) > _CLEAR:
            leftward = min(max(front_right - front_left + 0.2 * (right - left), -0.5), 0.5)
            forward = 1 - abs(leftward)
        else:
            forward = leftward = 0.0
            self._done()
        return dict(zip(WHEEL_NAMES, (_SPEED * (forward - leftward), _SPEED * (forward + leftward)), strict=True))

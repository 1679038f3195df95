"""Join a controller to the devices that it needs."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from evotick_drivers.fpta.controller import FptaController
from evotick_drivers.robots.client import Robot
from evotick_drivers.robots.driver import Needs
from evotick_drivers.robots.registry import parse_robot_url
from evotick_evolution.runs.champion import Champion
from evotick_runtime.bodies import CombinedBody
from evotick_runtime.errors import InputError
from evotick_runtime.interfaces import Body, Controller
from evotick_runtime.wheeled import VISION_NAMES
from evotick_sims.robot import Robot as SimulatedBody
from evotick_sims.trials import Trial

EMULATED_CAMERA = "emulator"


@dataclass(frozen=True)
class Devices:
    """URLs. The robot may also be a body."""

    robot: str | Body | None = None
    chip: str | None = None
    camera: str | None = None
    needs: Collection[str] = ()
    """Senses for the robot's driver to read, besides the champions'."""
    described: SimulatedBody | None = None
    """What the robot is like, where no champion says."""
    wishes: Collection[str] = ()
    """Senses for it to read if the robot has them."""

    def to_emulate(self, champions: Sequence[Champion]) -> tuple[str, ...]:
        for champion in champions:
            if champion.experiment.arena is None:
                raise InputError(f"a {champion.experiment.task} champion drives no robot; use it with `listen`")
        needs_chip = any(champion.on_chip() for champion in champions)
        if self.chip is not None and not needs_chip:
            raise InputError("only an fpta champion runs on a chip; leave the chip's URL out")
        if not isinstance(self.robot, str | Body | None):
            raise InputError(f"the robot must be a URL or an instance of a Body, not {self.robot!r}")
        needs_camera = visual_among(champions) is not None and self.camera is None and not self._sees()
        wanted = {
            "robot": self.robot is None,
            "chip": needs_chip and self.chip is None,
            "camera": needs_camera or self.camera == EMULATED_CAMERA,
        }
        if wanted["camera"] and not wanted["robot"]:
            raise InputError("an emulated camera cannot see what a named robot sees; give its camera's URL")
        return tuple(device for device, is_wanted in wanted.items() if is_wanted)

    def body(self, champions: Sequence[Champion], seed: int, in_lockstep: bool = False) -> Body:
        """`in_lockstep` is only for emulators, which move and film only when they are driven."""
        body = self._robot(champions, in_lockstep)
        if self.camera is not None:
            from evotick_drivers.camera.client import Camera, LockstepCamera  # aiohttp is slow to import.

            camera = LockstepCamera(self.camera, silence_s=60) if in_lockstep else Camera(self.camera)
            body, visual = CombinedBody(body, camera), visual_among(champions)
            body = visual.with_camera(body, seed) if visual else body
        offered = {channel.name for channel in body.senses}
        if missing := [name for champion in champions for name in champion.lacking_in(offered)]:
            raise InputError(f"a champion needs senses that this body lacks: {', '.join(missing[:8])}")
        return body

    def scene(self, champions: Sequence[Champion]) -> dict[str, Any]:
        """What a command of 1 means, without which a recording cannot be calibrated."""
        robot = self._robot(champions, False)
        if isinstance(robot, Robot) and robot.body.full_drive:
            return {"drive": {"model": robot.driver.name, "full_drive": robot.body.full_drive}}
        return {}

    def _sees(self) -> bool:
        return isinstance(self.robot, Body) and any(channel.name in VISION_NAMES for channel in self.robot.senses)

    def _robot(self, champions: Sequence[Champion], in_lockstep: bool) -> Body:
        if not isinstance(self.robot, str):
            assert self.robot is not None
            return self.robot
        needs = [*self.needs, *(name for champion in champions for name in champion.needs)]
        speed_cm_s = min((each.experiment.robot.top_speed_cm_s for each in champions), default=None)
        if (known := champions[0].experiment.robot if champions else self.described) is None:
            return Robot(self.robot, Needs(needs, speed_cm_s, in_lockstep, wishes=self.wishes))
        # Another model has a wheel base of its own, which its driver knows.
        wheel_base_cm = known.wheel_base_cm if known.model == parse_robot_url(self.robot)[1].name else None
        lidar = known.lidar.pooling_on(known) if known.lidar else None
        return Robot(self.robot, Needs(needs, speed_cm_s, in_lockstep, wheel_base_cm, lidar, self.wishes))

    def controller(self, champion: Champion, trial: Trial) -> Controller:
        if self.chip is not None and (placed := champion.on_chip(trial)):
            return champion.with_inputs(FptaController(self.chip, *placed))
        return champion.controller(trial)


def visual_among(champions: Sequence[Champion]) -> Champion | None:
    visuals = [champion for champion in champions if champion.uses_camera]
    if len(visuals) > 1:
        raise InputError("only one of the two champions can use the camera, as each has its own filters")
    return visuals[0] if visuals else None

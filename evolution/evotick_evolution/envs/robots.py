"""Put a scenario's robots into its simulated world."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from msgspec import structs

from evotick_evolution.envs.base import BatchEnv
from evotick_evolution.envs.changes import Change, accumulated
from evotick_evolution.envs.recovering import RecoveringEnv, design_of
from evotick_evolution.envs.scenario import Scenario
from evotick_evolution.envs.vary import drawn, drawn_part
from evotick_evolution.kinds.base import Genome, Genomes, stacked
from evotick_evolution.kinds.filters import parts_of
from evotick_runtime.arrays import Flags, Floats
from evotick_runtime.controllers.batch import BatchController
from evotick_runtime.controllers.input_map import InputMap
from evotick_runtime.controllers.inputs import required_channels
from evotick_runtime.damage import Damage
from evotick_runtime.perception.lidar import BEAM_PREFIX
from evotick_runtime.wheeled import PIXEL_NAMES, WHEEL_NAMES, WHEEL_SPEED_NAMES
from evotick_sims.body import SimulatedRobot
from evotick_sims.rival import RivalRule, Steering, rival_trials
from evotick_sims.rules import Rule, arena_rules
from evotick_sims.schedule import Schedule
from evotick_sims.simulation import Simulation, WorldSettings
from evotick_sims.trials import Trial, Use
from evotick_sims.true_proximity import TrueProximity

if TYPE_CHECKING:
    from evotick_sims.sensors.panorama.sensor import Panoramas


def world_settings(scenario: Scenario, rules: Sequence[Rule], genomes: Genomes | None = None) -> WorldSettings:
    """With no genomes, the robot has no evolved filters."""
    trial, wanted = scenario.trial, [*required_channels(scenario.controller.inputs), *scenario.harmed_senses()]
    settings = WorldSettings(
        scenario.required_arena(), scenario.robot, float(trial.step_s), trial.contact_ends, wanted, rules
    )
    if genomes is None or not scenario.camera or (genes := parts_of(scenario.kind, genomes)[2]) is None:
        return settings
    from evotick_sims.sensors.panorama.sensor import VisualFilters

    return replace(settings, evolved_sensors=[VisualFilters(scenario.camera, genes, delay_s=scenario.camera.delay_s)])


def simulation_of(
    scenario: Scenario,
    settings: WorldSettings,
    trials: Sequence[Trial],
    copies: int = 1,
    physics: type[Simulation] = Simulation,
) -> Simulation:
    """Nothing in the scenario may be left to vary but what can within a batch."""
    settings = _with_draws(settings, scenario, trials)
    rules = [*deepcopy(settings.rules), *arena_rules(settings.arena)]
    if scenario.rival:
        wanted = [*required_channels(scenario.rival_kind.inputs), *scenario.rival.robot.harmed_senses()]
        theirs = replace(settings, robot=scenario.rival.robot, wanted=wanted, rules=arena_rules(settings.arena))
        rules.append(RivalRule(theirs, settings.robot.radius_cm, partial(_rival_steering, scenario, trials)))
    if scenario.score:
        rules.append(TrueProximity())
    if scenario.change:
        rules.append(Schedule(settings, [(each.at_s, _after(each, settings)) for each in accumulated(scenario.change)]))
    return physics(replace(settings, rules=rules), trials, copies)


def panoramas_of(scenario: Scenario, simulation: Simulation) -> "Panoramas":
    from evotick_sims.sensors.panorama.sensor import Panoramas

    assert scenario.camera
    return Panoramas(simulation, scenario.camera, _camera_delays_s(scenario, simulation.trials))


def _with_draws(settings: WorldSettings, scenario: Scenario, trials: Sequence[Trial]) -> WorldSettings:
    if not scenario.vary:
        return settings
    robots, arenas = ([drawn_part(scenario, part, trial) for trial in trials] for part in ("robot", "arena"))
    filters = [
        structs.replace(each, drawn_delays_s=_camera_delays_s(scenario, trials)) for each in settings.evolved_sensors
    ]
    return replace(settings, robots=robots, arenas=arenas, evolved_sensors=filters)


def _camera_delays_s(scenario: Scenario, trials: Sequence[Trial]) -> list[float]:
    return [drawn_part(scenario, "camera", trial).delay_s for trial in trials]


def _after(change: Change, first: WorldSettings) -> WorldSettings:
    robot, *robots = map(change.robot_after, (first.robot, *first.robots))
    arena, *arenas = map(change.arena_after, (first.arena, *first.arenas))
    added = {"added_delay_s": change.delay_s or 0.0, "added_damage": change.damage_after(Damage())}
    return replace(first, robot=robot, robots=robots, arena=arena, arenas=arenas, **added)  # type: ignore[arg-type]


def robot_env(scenario: Scenario, rules: Sequence[Rule], genomes: Genomes, trials: Sequence[Trial]) -> BatchEnv:
    settings, robot = world_settings(scenario, rules, genomes), scenario.robot
    if known := scenario.evolved_for:
        dead = (name for name in robot.channels() if name in (*robot.dead_sensors, *known.dead_sensors))
        settings = replace(settings, robot=structs.replace(robot, dead_sensors=tuple(dead)))
    if not scenario.recover:
        return simulation_of(scenario, settings, trials, len(genomes))
    design = design_of(scenario, robot)
    settings = replace(settings, wanted=[*settings.wanted, *WHEEL_SPEED_NAMES * robot.encoders])
    return RecoveringEnv(simulation_of(scenario, settings, trials, len(genomes)), design)


def still_simulation(
    scenario: Scenario, rules: Sequence[Rule], genomes: Genomes, trials: Sequence[Trial]
) -> Simulation:
    """With its cylinders where they are on average in each trial's layout."""
    arena = structs.replace(scenario.required_arena(), cylinder_shift_cm=0)
    scenario = structs.replace(scenario, arena=arena, change=())
    return simulation_of(scenario, world_settings(scenario, rules, genomes), trials, len(genomes))


def simulated_robot(
    scenario: Scenario,
    rules: Sequence[Rule],
    trial: Trial,
    genome: Genome | None = None,
    on_step: Callable[[], None] = lambda: None,
    physics: type[Simulation] = Simulation,
    gives_beams: bool = False,
) -> SimulatedRobot:
    """Contact ends nothing, and a line camera and encoders are always on. An emulator needs a lidar's beams too."""
    scenario = drawn(scenario, trial)
    settings = world_settings(scenario, rules, None if genome is None else stacked([genome]))
    wanted = [*settings.wanted, *PIXEL_NAMES * bool(scenario.robot.line_camera_deg)]
    wanted += [*WHEEL_SPEED_NAMES * scenario.robot.encoders, *[f"{BEAM_PREFIX}0"] * gives_beams]
    settings = replace(settings, contact_ends=False, wanted=wanted)
    return SimulatedRobot(
        lambda step_s: simulation_of(scenario, replace(settings, step_s=step_s), [trial], 1, physics), on_step
    )


def _rival_steering(scenario: Scenario, trials: Sequence[Trial], rivals: Simulation) -> Steering:
    assert scenario.rival
    kind, stored = scenario.rival_kind, scenario.rival.genomes
    genomes = [
        kind.load(stored[trial.turn(len(stored))]) if stored else kind.paper_initial(trial.stream(Use.RIVAL))
        for trial in trials
    ]
    controllers = kind.build_paired(
        stacked(genomes * rivals.copies), rival_trials(trials) * rivals.copies, scenario.chip
    )
    return partial(_act, controllers, InputMap(kind.inputs, rivals.senses, len(rivals.active)), rivals.step_s)


def _act(controllers: BatchController, input_map: InputMap, step_s: float, readings: Floats, active: Flags) -> Floats:
    commands = controllers.act(input_map(readings), step_s, active)
    return np.ascontiguousarray(commands, np.float64).reshape(len(WHEEL_NAMES), len(active))

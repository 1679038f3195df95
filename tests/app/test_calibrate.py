import numpy as np
import pytest

import evotick
from evotick_evolution.envs.robots import simulated_robot
from evotick_evolution.runs.loading import load_experiment
from evotick_sims.trials import Trial
from rigs import Wheels, forward


@pytest.mark.parametrize(
    ("model", "delay_s", "lag_s", "deadband", "gains", "dead"),
    [
        ("kjunior", 0.6, 0.15, 4, [0.85, 1.1], ["ir_front"]),
        ("kjunior", 0, 0, 0, [1, 1], []),
        ("kjunior", 0.1, 0.3, 0, [1, 1], []),
        ("khepera", 0.2, 0.05, 1, [1.2, 0.9], []),
    ],
)
def test_hidden_settings_are_recovered(tmp_path, model, delay_s, lag_s, deadband, gains, dead):
    hidden = {
        "delay_s": delay_s,
        "motor_lag_s": lag_s,
        "deadband": deadband,
        "wheel_gains": gains,
        "dead_sensors": dead,
        "ir_noise": 0.02,
    }
    result = evotick.calibrate(
        tmp_path / "drive.mcap",
        out=tmp_path / "fitted.toml",
        model=model,
        drive=True,
        emulated={f"robot.{key}": value for key, value in hidden.items()},
        clock=evotick.VirtualClock(),
    )
    robot, vary = (fitted := load_experiment(result.experiment)).robot, fitted.vary
    assert robot.motor_lag_s == pytest.approx(lag_s, abs=0.03)
    assert vary.items() >= result.vary.items()
    for key in ("motor_lag_s", "delay_s", "wheel_gains"):
        low, high = np.array(vary[f"robot.{key}"])
        assert np.all((low <= hidden[key]) & (hidden[key] <= high) & (high - low < 0.25))
    assert (robot.delay_s, robot.deadband, list(robot.dead_sensors)) == (delay_s, deadband, dead)
    assert robot.wheel_gains == pytest.approx(gains, rel=0.05)
    assert robot.ir_noise == pytest.approx(0.02, rel=0.35)
    poses = [tick.inner for tick in evotick.Recording(tmp_path / "drive.mcap") if "x_cm" in tick.inner]
    assert not any(pose["touching"] for pose in poses)
    assert max(abs(pose["x_cm"] - poses[0]["x_cm"]) for pose in poses) < 3


def test_a_recording_is_fitted_with_the_full_drive_that_it_was_made_with(tmp_path):
    options = {"drive": True, "clock": evotick.VirtualClock()}
    arena = {"width_cm": 40, "height_cm": 40, "start_cm": [35.4, 20], "start_heading_deg": 0}
    with evotick.emulate(
        model="khepera", lockstep=True, settings={"arena": arena, "trial.step_s": 0.1, "vary": {}}
    ) as devices:
        url = f"{devices.robot}&timeout=20"
        driven = evotick.calibrate(
            tmp_path / "a.mcap", out=tmp_path / "a.toml", task="light-switch", robot=url, **options
        )
    later = evotick.calibrate(tmp_path / "a.mcap", out=tmp_path / "b.toml", task="avoid")
    for result in (driven, later):
        assert result.settings["robot.wheel_gains"] == pytest.approx([1, 1], abs=0.05)
        assert load_experiment(result.experiment).robot.model == "khepera"
    with pytest.raises(evotick.InputError, match="model is khepera, not epuck"):
        evotick.calibrate(tmp_path / "a.mcap", out=tmp_path / "c.toml", model="epuck")


def test_a_users_own_healthy_body_clears_the_tasks_faults(tmp_path):
    arena = {"width_cm": 100, "height_cm": 100, "start_cm": [88, 50], "start_heading_deg": 0}
    body = simulated_robot(load_experiment("avoid", {"arena": arena}), (), Trial((1,)))
    options = {"task": "homing", "drive": True, "robot": body, "clock": evotick.VirtualClock()}
    robot = load_experiment(evotick.calibrate(tmp_path / "a.mcap", out=tmp_path / "a.toml", **options).experiment).robot
    assert (robot.dead_sensors, robot.deadband) == ((), 0)


def test_the_videos_delay_is_recovered(tmp_path):
    options = {"drive": True, "camera": "emulator", "clock": evotick.VirtualClock(), "task": "homing"}
    result = evotick.calibrate(
        tmp_path / "a.mcap", out=tmp_path / "a.toml", emulated={"camera.delay_s": 0.4}, **options
    )
    assert load_experiment(result.experiment).camera.delay_s == 0.4


def test_it_says_what_a_recording_cannot_determine(tmp_path):
    evotick.run(forward, robot=Wheels(), seconds=10, clock=evotick.VirtualClock(), record=tmp_path / "a.mcap")
    result = evotick.calibrate(tmp_path / "a.mcap", out=tmp_path / "a.toml")
    assert not result.settings
    assert {"robot.deadband", "robot.delay_s", "robot.ir_noise"} <= result.unknown.keys()
    assert "# robot.deadband is not determined" in result.experiment.read_text()


def test_the_routine_does_not_move_without_its_wall(tmp_path):
    with pytest.raises(evotick.InputError, match="facing a long flat wall"):
        evotick.calibrate(
            tmp_path / "a.mcap",
            out=tmp_path / "a.toml",
            drive=True,
            emulated={"arena.start_heading_deg": 180},
        )

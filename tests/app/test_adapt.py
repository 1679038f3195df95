import json

import numpy as np
import pytest

import evotick
from champions import random_champion
from evotick_drivers.robots.sercom.emulator import RobotEmulator
from rigs import Collector, Wheels, eventually, python_process

SCHEDULE = """
[[change]]
at_s = 1
wall_colour = "black"
lamp_cm = [30, 40]
dead_sensors = ["ir_front"]

[[change]]
at_s = 2
learning = "frozen"
wheel_gains = [0, 0]

[[change]]
at_s = 3
learning = "reset"
delay_s = 0.3
"""


@pytest.fixture
def champion(tmp_path):
    random_champion("light-switch", 2, controller="plastic", robot__motor_lag_s=0).save(tmp_path / "champion.json")
    (tmp_path / "schedule.toml").write_text(SCHEDULE)
    return tmp_path / "champion.json"


def weights(tick):
    return [value for name, value in tick.inner.items() if name.startswith("w_")]


def adapt(champion, **options):
    seen = Collector()
    return evotick.adapt(champion, fast=True, observers=[seen], **options), seen.ticks


def test_a_schedule_takes_effect_on_time_and_replays_weight_for_weight(champion, tmp_path):
    adapt(champion, seconds=1, state=tmp_path / "state.json", seed=4)
    result, ticks = adapt(
        champion,
        seconds=4,
        schedule=tmp_path / "schedule.toml",
        record=tmp_path / "a.mcap",
        state=tmp_path / "state.json",
        seed=7,
    )
    assert [period.seconds for period in result.periods] == [1, 1, 1, 1]
    assert [ticks[n].inner["lamp_x_cm"] for n in (9, 10)] == [15, 30]
    assert (
        {tick.observation["ir_front"] for tick in ticks[10:]}
        == {0}
        != {tick.observation["ir_front"] for tick in ticks[:10]}
    )
    assert weights(ticks[18]) != weights(ticks[19]) == weights(ticks[29]) != weights(ticks[30])
    assert max(map(abs, weights(ticks[39]))) <= 0.1
    assert ticks[19].inner["heading_deg"] == ticks[39].inner["heading_deg"] != ticks[0].inner["heading_deg"]
    again = evotick.replay(tmp_path / "a.mcap", controller=champion).controller
    assert (again.differing, again.inner_compared, again.max_inner_difference) == (0, 40 * (144 + 1), 0)


def test_a_robots_own_sensors_killed_by_schedule_are_as_dead_as_by_setting(champion, tmp_path):
    dead = list(evotick.load_champion(champion).experiment.robot.ir_names[1:])
    (tmp_path / "kill.toml").write_text(f"[[change]]\ndead_sensors = {dead}")
    by_schedule, by_setting = (
        [dict(tick.observation) for tick in adapt(champion, seconds=20, **options)[1]]
        for options in ({"schedule": tmp_path / "kill.toml"}, {"settings": {"robot.dead_sensors": dead}})
    )
    assert by_schedule == by_setting
    assert {name for name in by_schedule[0] if name.startswith("ir_") and any(each[name] for each in by_schedule)} == {
        "ir_left",
        "ir_left_90",
    }


def test_an_added_delay_shifts_the_readings(champion, tmp_path):
    (tmp_path / "still.toml").write_text("[[change]]\nwheel_gains = [0, 0]")
    (tmp_path / "late.toml").write_text("[[change]]\nwheel_gains = [0, 0]\ndelay_s = 0.3")
    prompt, late = (
        [tick.observation["ir_rear"] for tick in adapt(champion, seconds=2, schedule=tmp_path / name)[1]]
        for name in ("still.toml", "late.toml")
    )
    assert late == prompt[:1] * 3 + prompt[:-3]


def test_an_unchanged_run_earns_the_tasks_fitness(avoider):
    result, _ = adapt(avoider.champion, seconds=300)
    assert result.fitness == pytest.approx(avoider.fitness, rel=0.35)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("lamp_mc = [1, 1]", "did you mean `change.lamp_cm`"),
        ("lamp_cm = [100, 1]", "change 4: the lamp at .* is outside"),
        ("dead_sensors = ['nose']", "'nose' is not a sense"),
        ("wall_colour = 'gray'", "wall_colour.*choose from black, grey, white"),
        ("", "changes nothing"),
    ],
)
def test_a_bad_schedule_is_refused_before_anything_moves(champion, tmp_path, line, message):
    (tmp_path / "schedule.toml").write_text(f"{SCHEDULE}\n[[change]]\nat_s = 99\n{line}")
    with pytest.raises(evotick.InputError, match=message):
        evotick.adapt(champion, schedule=tmp_path / "schedule.toml", observers=[seen := Collector()])
    assert not seen.ticks


async def test_on_a_named_robot_only_the_link_can_change(champion, tmp_path):
    async with RobotEmulator(wheels := Wheels(), "khepera", 0.1).serve() as url:
        with pytest.raises(evotick.InputError, match="only a simulated robot's walls"):
            await evotick.adapt_async(champion, robot=url, schedule=tmp_path / "schedule.toml")
        assert not wheels.driven
        result = await evotick.adapt_async(champion, robot=url, seconds=0.5)
    assert result.fitness is None
    assert result.run.ticks > 0
    assert wheels.driven[-1] == {"left": 0, "right": 0}


async def test_what_was_learned_survives_a_crash(champion, tmp_path):
    state = tmp_path / "state.json"
    async with python_process("-m", "evotick", "adapt", champion, "--state", state):
        await eventually(lambda: state.exists() and max(json.loads(state.read_text())["weights"]) > 0.3, 120)
    saved = json.loads(state.read_text())["weights"]
    (tmp_path / "freeze.toml").write_text('[[change]]\nlearning = "frozen"')
    ticks = adapt(champion, seconds=0.2, state=state, schedule=tmp_path / "freeze.toml")[1]
    assert np.abs(weights(ticks[0])).tolist() == saved
    for other, file, message in [
        (random_champion("light-switch", 3), state, "not this champion's"),
        (champion, champion, "not this champion's"),
    ]:
        with pytest.raises(evotick.InputError, match=message):
            adapt(other, state=file)


def test_darker_walls_do_not_raise_the_score(avoider):
    def periods(**change):
        return evotick.adapt(
            avoider.champion, fast=True, seconds=200, schedule=[{"at_s": 100} | change], recover=False
        ).periods

    white, black = periods(wall_colour="white")[1], periods(wall_colour="black")[1]
    assert black.fitness < white.fitness
    assert black.score < white.score


def test_a_modulated_networks_weights_are_shown_kept_and_frozen(tmp_path):
    champion, state = random_champion("t-maze", controller__modulated_by=[]), tmp_path / "state.json"
    _, first = adapt(champion, seconds=3, state=state, record=tmp_path / "a.mcap")
    assert len(weights(first[0])) == 16
    assert weights(first[0]) != weights(first[-1])
    _, later = adapt(champion, seconds=3, state=state, schedule=[{"learning": "frozen"}])
    assert weights(later[0]) == weights(later[-1]) == weights(first[-1])
    assert evotick.replay(tmp_path / "a.mcap", controller=champion).controller.max_inner_difference == 0

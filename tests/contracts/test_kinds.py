"""What holds for every kind of controller, with the camera and without."""

import copy
import json

import numpy as np
import pytest

import evotick
from champions import random_champion
from evotick.commands.evaluate import evaluation_trials
from evotick_evolution.evaluation.backends import LocalBackend
from evotick_evolution.evaluation.evaluator import Evaluator
from evotick_evolution.kinds.registry import AnyKind
from evotick_evolution.tasks.registry import task_named
from evotick_runtime.wheeled import WHEEL_CHANNELS
from own_parts import Trees
from rigs import Collector

OURS = [tag for tag, kind in AnyKind.members().items() if kind.__module__.startswith("evotick")]
pytestmark = pytest.mark.parametrize(
    ("task", "tag"), [*((task, tag) for task in ("avoid", "homing") for tag in OURS), ("avoid", Trees.__name__)]
)


def champion_of(task, tag, draw=0):
    return random_champion(task, draw, controller=tag, trial__duration_s=12)


def test_operators_leave_parents_alone_and_their_children_survive_json(task, tag):
    kind, stream = champion_of(task, tag).experiment.kind, np.random.default_rng(0)
    parents = [kind.initial(stream), kind.paper_initial(stream)]
    before = copy.deepcopy([*map(kind.dump, parents)])
    mutants = [operator(parent, stream) for operator in (kind.mutate, kind.paper_mutate) for parent in parents * 3]
    for child in [*mutants, kind.crossover(*parents, stream)]:
        assert kind.dump(kind.load(json.loads(json.dumps(kind.dump(child))))) == kind.dump(child)
    assert [*map(kind.dump, parents)] == before
    assert any(kind.dump(child) not in before for child in mutants)


@pytest.mark.parametrize("stored", ["zz", {"terms": 1}, [["x"]], None])
def test_a_bad_genome_is_refused(task, tag, stored, tmp_path):
    champion_of(task, tag).save(file := tmp_path / "champion.json")
    file.write_text(json.dumps(json.loads(file.read_text()) | {"genome": stored}))
    with pytest.raises(evotick.InputError, match="the genome does not fit"):
        evotick.load_champion(file)


def test_a_robots_trial_does_not_depend_on_its_batch(task, tag):
    champions = [champion_of(task, tag, draw) for draw in range(5)]
    evaluate = Evaluator(champions[0].experiment, task_named(task), LocalBackend(1))
    together = evaluate([each.genome for each in champions], evaluate.trials(3))
    alone = evaluate([champions[3].genome], evaluate.trials(3)[2:])
    assert {name: values[3, 2] for name, values in together.measures.items()} == {
        name: values[0, 0] for name, values in alone.measures.items()
    }
    assert len(np.unique(together["steps"] * 1000 + together["shaped"])) > 1


def test_the_tick_loop_gets_the_batchs_commands(task, tag):
    champion = champion_of(task, tag).changed({"trial.contact_ends": False})
    run, seen = evotick.simulate(champion, trials=1), Collector()
    body = Playing(champion.experiment.controller.inputs, run.inputs[..., 0])
    controller = champion.controller(evaluation_trials(1, 0)[0])
    evotick.run(
        controller, robot=body, rate_hz=1 / run.step_s, seconds=12, clock=evotick.VirtualClock(), observers=[seen]
    )
    sent = task_named(task).columns(run)["left"][:, 0].clip(-1, 1)
    assert [tick.command["left"] for tick in seen.ticks] == pytest.approx(sent.tolist())


class Playing(evotick.Body):
    commands = WHEEL_CHANNELS

    def __init__(self, names, rows):
        self.senses, self.rows = [evotick.Channel(name) for name in names], iter(rows.tolist())

    async def start(self, clock, period_s):
        self.clock = clock

    async def sense(self):
        pairs = zip(self.senses, next(self.rows), strict=True)
        return {channel.name: evotick.Reading(value, self.clock.now_s()) for channel, value in pairs}

    async def drive(self, command):
        pass

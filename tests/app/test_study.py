import csv
import pickle
import shutil
import threading
import time
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import pytest
import soundfile

import evotick
from evotick_evolution.evaluation.workers import sent_safely
from evotick_evolution.runs.own_fitness import task_of
from evotick_evolution.studies import jobs
from evotick_evolution.studies.attachments import attachments_for, unpacked_here
from evotick_evolution.studies.plan import read_plan
from evotick_evolution.studies.pools import cluster_pool
from evotick_evolution.tasks.voice.synthesis import WORDS, synthesised
from rigs import eventually, is_alive, python_process

STUDY = """
title = "<b>small</b>"
seeds = 3

[settings]
task = "avoid"
generations = 8
trial = { count = 2, duration_s = 20 }
success = { fitness = 60, squares = 0, sets = 2 }
search = { warm_up_generations = 4, patience = 0 }

[[condition]]
name = "=chip $\\\\frac$"
settings = { success = { fitness = 1e9 } }

[[condition]]
name = "staged"
settings = { controller = "mlp" }
stages = [{ generations = 2 }, { generations = 40, robot = { deadband = 4 } }]

[[test]]
name = "slow"
settings = { "robot.top_speed_cm_s" = 2 }
"""


def results(folder):
    return {
        file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.suffix in (".csv", ".json")
    }


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    (folder / "study.toml").write_text(STUDY)
    return folder, evotick.study(folder / "study.toml", out=folder / "one", workers=1, progress=False)


def test_a_study_counts_compares_and_keeps_text_as_text(first):
    folder, result = first
    chip, _, staged = result.summary
    assert (result.runs, chip["successes"], chip["median_evaluations"], staged["successes"]) == (
        9,
        0,
        None,
        3,
    )
    assert result.comparisons[0]["a12"] >= 0.5
    assert len(result.comparisons) == 3
    assert len(result.transfer) == 2
    assert next(csv.DictReader((folder / "one/runs.csv").read_text().splitlines()))["condition"].startswith("'=chip")
    assert "<b>small" not in result.report.read_text()
    assert {file.name for file in (folder / "one").glob("*.svg")} == {"fitness-on-avoid.svg", "successes.svg"}


def test_a_studys_run_is_the_run_that_evolve_makes(first, tmp_path):
    (champion,) = first[0].glob("one/runs/chip*/seed-2-stage-1/champion.json")
    settings = {"trial": {"count": 2, "duration_s": 20}, "success": {"fitness": 1e9, "squares": 0, "sets": 2}}
    settings |= {"search": {"warm_up_generations": 4, "patience": 0}}
    alone = evotick.evolve(out=tmp_path, seed=2, generations=8, settings=settings, workers=1, progress=False)
    assert alone.champion.read_bytes() == champion.read_bytes()


def kill_one_when_under_way(out, find_worker):
    def kill():
        while not list(out.glob("runs/*/*/result.json")):
            time.sleep(0.005)
        find_worker().kill()

    (thread := threading.Thread(target=kill, daemon=True)).start()
    return thread


def test_two_cores_give_the_same_though_a_worker_is_killed(first, tmp_path):
    before = set(psutil.Process().children())
    killer = kill_one_when_under_way(
        tmp_path,
        lambda: next(p for p in set(psutil.Process().children()) - before if "LokyProcess" in " ".join(p.cmdline())),
    )
    evotick.study(first[0] / "study.toml", out=tmp_path, workers=2, progress=False)
    assert not killer.is_alive()
    assert results(tmp_path) == results(first[0] / "one")


@pytest.mark.parametrize("command", ["study study.toml", "evolve avoid --set success.stop=false --generations 99999"])
async def test_no_worker_outlives_a_killed_parent(tmp_path, command):
    settings = "task = 'avoid', generations = 99999, success.stop = false"
    (tmp_path / "study.toml").write_text(f"[[condition]]\nname = 'a'\nsettings = {{ {settings} }}")
    async with python_process("-m", "evotick", *command.split(), "--out=out", "--workers=2", cwd=tmp_path) as parent:
        children = partial(psutil.Process(parent.pid).children, recursive=True)
        await eventually(lambda: any(child.cpu_times().user > 2 for child in children()), 120)
        orphans = children()
        parent.kill()
        await eventually(lambda: not any(map(is_alive, orphans)), within_s=5)


def test_a_cluster_with_no_workers_says_so(caplog):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with distributed.LocalCluster(n_workers=0, **options) as cluster, cluster_pool(cluster.scheduler_address) as pool:
        pool.room(), pool.room()
    assert caplog.text.count("the scheduler has no workers") == 1


def test_a_dask_cluster_gives_the_same_though_a_worker_is_killed(first, tmp_path):
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"}) as cluster:
        killer = kill_one_when_under_way(tmp_path, lambda: psutil.Process(cluster.workers[0].pid))
        evotick.study(first[0] / "study.toml", out=tmp_path, cluster=cluster.scheduler_address, progress=False)
    assert not killer.is_alive()
    assert results(tmp_path) == results(first[0] / "one")


def test_a_run_cut_into_chunks_ends_the_same(first, monkeypatch):
    monkeypatch.setattr(jobs, "CHUNK_S", 0)
    experiment, made = read_plan(first[0] / "study.toml").conditions[0].stages[0], jobs.Chunk(None)
    for _ in range(8):
        assert made.finished is None
        made = jobs.work_on(jobs.Job(experiment, task_of(experiment), made.checkpoint, None, [], None, {}))
    assert made.champion == next(first[0].glob("one/runs/chip*/seed-1-stage-1/champion.json")).read_bytes()


def test_it_resumes_and_refuses_an_edited_condition(first, tmp_path):
    shutil.copytree(first[0] / "one", tmp_path, dirs_exist_ok=True)
    lost, kept = sorted(tmp_path.glob("runs/staged*/seed-[12]-stage-2"))
    shutil.rmtree(lost)
    stamp = (kept / "result.json").stat().st_mtime_ns
    evotick.study(first[0] / "study.toml", out=tmp_path, workers=1, progress=False)
    assert (results(tmp_path), (kept / "result.json").stat().st_mtime_ns) == (
        results(first[0] / "one"),
        stamp,
    )
    with pytest.raises(evotick.InputError, match="with other settings"):
        evotick.study(first[0] / "study.toml", out=tmp_path, settings={"robot.deadband": 1})
    (tmp_path / "less.toml").write_text(STUDY.replace("generations = 8", ""))
    with pytest.raises(evotick.InputError, match="it set generations"):
        evotick.study(tmp_path / "less.toml", out=tmp_path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("settings = { robot = { deadbnad = 1 } }", "condition 'last'.*robot.deadband"),
        ("settings = { arena = { start_cm = [1, 1] } }", "condition 'last'.*overlaps"),
        ("stages = [{}, { controller = 'mlp' }]", "stage 2 cannot start"),
        ("test = [{ name = 'a', settings = { controller = 'mlp' } }]", "test 'a'"),
        ("[[condition]]\nname = 'last'", "'last' is given twice"),
    ],
)
def test_a_mistake_in_the_last_condition_stops_the_first_run(tmp_path, text, message):
    (tmp_path / "study.toml").write_text(f"{STUDY}\n[[condition]]\nname = 'last'\n{text}")
    with pytest.raises(evotick.InputError, match=message):
        evotick.study(tmp_path / "study.toml", out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_worker_needs_none_of_our_files(tmp_path):
    for word in WORDS:
        (tmp_path / "data" / word).mkdir(parents=True)
        soundfile.write(tmp_path / "data" / word / "a.wav", synthesised(word, np.random.default_rng(0)), 8000)
    (tmp_path / "study.toml").write_text(
        "[[condition]]\nname = 'a'\nsettings = { task = 'voice', generations = 1, voice = { data = 'data' } }"
    )
    (experiment,) = read_plan(tmp_path / "study.toml").conditions[0].stages
    at_home, attachments = (
        jobs.work_on(jobs.Job(experiment, task_of(experiment), None, None, [], None, {})),
        attachments_for([experiment]),
    )
    shutil.rmtree(tmp_path / "data")
    assert Path(unpacked_here(experiment, attachments).voice.data).is_dir()
    assert jobs.work_on(jobs.Job(experiment, task_of(experiment), None, None, [], None, attachments)) == at_home


@pytest.mark.parametrize(
    "file", sorted(Path(__file__).parents[2].glob("examples/papers/*.toml")), ids=lambda file: file.name
)
def test_the_papers_studies_are_valid(file):
    assert read_plan(file).conditions


@pytest.mark.parametrize("size", [10, 10**6])
def test_a_workers_result_takes_one_write_and_leaves_no_file(size, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    message = pickle.dumps(sent_safely(bytes, size))
    assert len(message) < 16_384
    assert pickle.loads(message) == bytes(size)
    assert not list(tmp_path.iterdir())


def test_results_are_given_as_shares_of_a_baseline(tmp_path):
    (file := tmp_path / "shares.toml").write_text("""
        seeds = 2
        baseline = "whole"
        settings = { task = "avoid", controller = "mlp", generations = 10, trial.duration_s = 10, success.sets = 2 }
        test_settings = { score = { windows_s = [[0, 5]] }, trial.contact_ends = false }
        condition = [{ name = "bare" }, { name = "stopped", test_settings = { "robot.wheel_gains" = [0, 0] } }]
        test = [
            { name = "whole", settings = { "robot.wheel_gains" = [1, 1] } },
            { name = "again", group = "both", settings = { "robot.wheel_gains" = [1, 1] } },
            { name = "as it comes", group = "both" },
        ]
    """)
    result = evotick.study(file, out=tmp_path / "out", workers=1, progress=False)
    shares = {(row["condition"], row["test"]): row["score_0_to_5_s"] for row in result.shares}
    assert [shares["stopped", test] for test in ("again", "as it comes", "both")] == [1, 0, 0.5]
    assert shares["bare", "as it comes"] > 0.5
    assert len((tmp_path / "out/shares.csv").read_text().splitlines()) == 7
    file.write_text(file.read_text().replace('baseline = "whole"', 'baseline = "hole"'))
    with pytest.raises(evotick.InputError, match="baseline 'hole' must name one of the tests"):
        evotick.study(file, out=tmp_path / "other")

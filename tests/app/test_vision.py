import asyncio
import csv
import itertools

import numpy as np
import pytest
import simplejpeg
from PIL import Image

import evotick
from champions import random_champion
from evotick.devices.emulation import Setup
from evotick.devices.emulator_host import serving
from evotick_drivers.camera.client import Camera
from evotick_drivers.camera.emulator import serve_camera
from evotick_drivers.robots.client import Robot
from evotick_drivers.robots.driver import Needs
from evotick_evolution.runs.loading import load_experiment
from evotick_runtime.perception.mirror import Mirror, paint
from evotick_sims.sensors.panorama.sampled import load_room
from evotick_sims.sensors.panorama.sensor import Panoramas
from evotick_sims.simulation import Simulation, WorldSettings
from evotick_sims.trials import Trial
from rigs import Collector, Wheels, started

HOMING = load_experiment("homing", {"camera.pixel_noise": 0})
GRID = list(itertools.product((12.5, 42.5, 72.5), (12, 42, 72, 102)))


def view(x_cm, y_cm, heading_deg, experiment=HOMING):
    trials = [Trial((1,))]
    simulation = Simulation(WorldSettings(experiment.arena, experiment.robot, 1.0), trials)
    simulation.set_down(np.array([[x_cm], [y_cm], [np.radians(heading_deg)]]))
    return Panoramas(simulation, experiment.camera).picture()


@pytest.fixture
def photos(tmp_path):
    folder = tmp_path / "mes phötos"
    folder.mkdir()
    for (x, y), (facing, heading_deg) in itertools.product(GRID, {"n": 90, "s": 270}.items()):
        Image.fromarray(paint(view(x, y, heading_deg), Mirror())).save(folder / f"{x}_{y}_{facing}.png")
    return folder


def test_filters_read_the_same_over_jpeg_as_in_the_simulator(tmp_path):
    champion = random_champion("homing", 3, controller="mlp", robot__wheel_gains=[0, 0], trial__duration_s=24)
    champion.genome[-120:].reshape(5, 24)[:, -5:] = 0  # No thresholds, which would magnify small differences.
    means = []
    for wire in (None, "tcp"):
        evotick.evaluate(champion, trials=2, wire=wire, trace=tmp_path / f"{wire}.csv", workers=1)
        table = np.genfromtxt(tmp_path / f"{wire}.csv", delimiter=",", names=True)
        means.append([table[f"vision_{n}"].reshape(2, -1).mean(axis=1) for n in range(5)])
    assert np.ptp(means[0]) > 0.1
    assert np.array(means[1]) == pytest.approx(np.array(means[0]), abs=0.04)


@pytest.mark.parametrize(("delay_s", "late_frames"), [(0.0, 0), (0.6, 6)])
async def test_the_video_is_late_by_its_delay(delay_s, late_frames):
    experiment = load_experiment("homing", {"camera.delay_s": delay_s, "camera.pixel_noise": 0})
    async with (
        serving(Setup(experiment, Trial((1,)), ("robot", "camera"), 0.1)) as (urls, _),
        started(Robot(urls["robot"], Needs(in_lockstep=True))) as robot,
        started(Camera(urls["camera"])) as camera,
    ):
        frames = [camera.newest]
        for _ in range(9):
            await robot.drive({"left": -1, "right": 1})
            frames.append(await camera.frame_after(frames[-1].number))
    assert [frame.jpeg == frames[0].jpeg for frame in frames[1:]] == [True] * late_frames + [False] * (9 - late_frames)


def test_run_drives_a_visual_champion_from_the_emulated_camera():
    champion, seen = random_champion("homing"), Collector()
    summary = evotick.run(champion, seconds=1, observers=[seen])
    assert (summary.rate_hz, summary.ticks + summary.skipped) == (5, 5)
    assert {"vision_4", "camera_frame"} <= seen.ticks[-1].observation.keys()
    assert simplejpeg.decode_jpeg(seen.ticks[0].jpeg).shape == (120, 188, 3)
    with pytest.raises(evotick.InputError, match="emulated camera cannot see"):
        evotick.run(champion, robot=Wheels())


def test_a_survey_finds_the_mirror_and_gives_back_the_room_at_any_heading(photos, tmp_path):
    result = evotick.survey(photos, out=tmp_path / "world")
    assert (result.images, result.grid, result.step_cm) == (24, (3, 4), (30, 30))
    assert [*result.mirror["centre_px"], result.mirror["floor_px"], result.mirror["sky_px"]] == pytest.approx(
        [94, 60, 26, 58], abs=1.2
    )
    sampled = load_experiment(result.experiment, {"camera.pixel_noise": 0})
    for pose in [(42.5, 72, 33), (12.5, 12, 200)]:
        assert np.abs(view(*pose, sampled).astype(int) - view(*pose)).mean() < 6
    assert isinstance(load_room(tmp_path / "world").views.base, np.memmap)
    with pytest.raises(evotick.InputError, match="not empty"):
        evotick.survey(photos, out=tmp_path / "world")


def views_of(source, out):
    evotick.survey(source, out=out, mirror={"centre_px": [94, 60], "floor_px": 26, "sky_px": 58})
    return load_room(out).views.astype(int)


def test_images_as_cameras_save_them(photos, tmp_path):
    clean = views_of(photos, tmp_path / "clean")
    rgba, turned, grey = sorted(photos.iterdir())[:3]
    Image.open(rgba).convert("RGBA").save(rgba)
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.open(turned).rotate(90, expand=True).save(turned.with_suffix(".JPG"), exif=exif, quality=98, subsampling=0)
    turned.unlink()
    (photos / ".DS_Store").write_text("x"), (photos / "Thumbs.db").write_text("x")
    assert np.abs(views_of(photos, tmp_path / "messy") - clean).max() <= 4
    Image.open(grey).convert("L").save(grey)
    assert np.abs(views_of(photos, tmp_path / "grey") - clean).mean() < 1


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
def test_a_table_as_spreadsheets_save_it(photos, tmp_path, delimiter):
    clean = views_of(photos, tmp_path / "clean")
    with (photos / "survey.csv").open("w", encoding="utf-8-sig", newline="") as file:
        table = csv.writer(file, delimiter=delimiter)
        table.writerows([["My survey"], ["File", " Y (cm)", "x_cm", "heading_deg", "note"], [""] * 5])
        for (x, y), (facing, heading) in itertools.product(GRID, {"n": 90, "s": -90}.items()):
            table.writerow(
                [
                    f"{x}_{y}_{facing}.png",
                    y,
                    str(x).replace(".", "," if delimiter == ";" else "."),
                    heading,
                    "a, b",
                ]
            )
    assert np.array_equal(views_of(photos, tmp_path / "listed"), clean)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (
            lambda file: (file.unlink(), file.with_stem("42.5_42_s").unlink()),
            r"grid point \(42.5, 42\) cm, next to .*png",
        ),
        (lambda file: Image.new("RGB", (100, 90)).save(file), "42.5_42_n.png is 100 x 90"),
        (lambda file: file.write_bytes(file.read_bytes()[:300]), "cannot read the image .*42.5_42_n.png"),
        (lambda file: file.rename(file.with_stem("IMG 7")), "IMG 7.png does not say where"),
        (
            lambda file: file.with_name("a.csv").write_text("file,x_cm,y_cm,heading_deg\na.png,1,2 cm,0"),
            "a.csv, line 2: y_cm",
        ),
        (lambda file: file.with_name("a.csv").write_text("file;x_cm;y_cm;heading_deg\na.png;1.200;2;0"), "thousands"),
        (lambda file: file.with_name("a.csv").write_text("file,x_cm,y_cm,heading_deg\nTotal,1,2,0"), "not the name of"),
    ],
)
def test_a_fault_in_a_survey_names_the_file(photos, tmp_path, spoil, message):
    spoil(photos / "42.5_42_n.png")
    with pytest.raises(evotick.InputError, match=message):
        evotick.survey(photos, out=tmp_path / "world")


async def test_a_live_survey_continues_where_it_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr("evotick.commands.survey._SETTLE_S", 0)
    asked, jpeg = [], simplejpeg.encode_jpeg(paint(view(40, 40, 0), Mirror()))

    def ask(instruction):
        asked.append(instruction)
        if len(asked) == 4:
            raise EOFError

    async with serve_camera(lambda _: jpeg, rate_hz=100) as url:
        options = {"out": tmp_path, "size_cm": (15, 15), "ask": ask}
        with pytest.raises(EOFError):
            await asyncio.to_thread(evotick.survey, url, **options)
        result = await asyncio.to_thread(evotick.survey, url, **options)
    assert (result.images, result.grid, len(asked), asked[3]) == (8, (2, 2), 9, asked[4])


@pytest.mark.parametrize(("flip", "offset_deg"), [(0, 0), (1, 90)])
def test_a_sussex_database_is_unwrapped_as_its_makers_do(tmp_path, flip, offset_deg):
    # Each pixel goes where bob_robotics' OpenCVUnwrap360 takes it from.
    panorama, (y, x) = view(42.5, 72, 90), np.indices((240, 240)) - 119.5
    depth = (np.hypot(x, y) - 48) / (108 - 48)
    row = np.clip((1 - depth if flip else depth) * 8, 0, 7).astype(int)
    column = ((np.arctan2(-x, y) - np.radians(offset_deg)) / (2 * np.pi) % 1 * 64).astype(int)
    for folder, image in (("ring", panorama[row, column]), ("flat", panorama)):
        (tmp_path / folder).mkdir()
        Image.fromarray(image).save(tmp_path / folder / "a.png")
        table = "X [mm], Y [mm], Z [mm], Heading [degrees], Filename\n0, 0, 10, 0, a.png"
        (tmp_path / folder / "database_entries.csv").write_text(table)
    unwrapper = f"{{ centre: [ 0.5, 0.5 ], inner: 0.2, outer: 0.45, offsetDegrees: {offset_deg}, flip: {flip} }}"
    (tmp_path / "ring/database_metadata.yaml").write_text(
        f"%YAML:1.0\n---\nmetadata:\n   needsUnwrapping: 1\n   unwrapper: {unwrapper}"
    )
    for folder in ("ring", "flat"):
        evotick.survey(tmp_path / folder, out=tmp_path / f"{folder}-room")
    ring, flat = (load_room(tmp_path / f"{folder}-room").views.astype(int) for folder in ("ring", "flat"))
    assert np.abs(ring - flat).mean() < 2


def test_real_panoramas(outside_data, tmp_path):
    data = outside_data / "panoramas"
    assert evotick.survey(data / "example_grid", out=tmp_path / "grid").step_cm == (100, 100)
    for name in ("library1.jpg", "snapshot_197.png", "mirror_sample.jpg"):
        (tmp_path / "one.csv").write_text(f"file,x_cm,y_cm,heading_deg\n{data / name},0,0,0")
        mirror = evotick.survey(tmp_path / "one.csv", out=tmp_path / name).mirror
        if mirror is None:
            assert load_room(tmp_path / name).views[..., :64].mean() == pytest.approx(
                np.mean(Image.open(data / name)), abs=3
            )
    assert [*mirror["centre_px"], mirror["sky_px"] / 0.948] == pytest.approx([315, 217, 264], abs=8)

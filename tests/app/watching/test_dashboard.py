"""The page itself, in Chromium."""

import asyncio
import base64
import queue
from dataclasses import replace

import msgpack
import numpy as np
import pytest
import simplejpeg
from playwright.sync_api import expect

import evotick
from champions import random_champion
from evotick.commands.observers import watch_evolution
from evotick.dashboard import load_pages, page_url
from evotick_runtime.interfaces import Channel, RunInfo
from evotick_runtime.loop import run_loop
from evotick_runtime.telemetry.observer import Telemetry
from evotick_runtime.telemetry.schema import Frame, Start, TickMessage
from evotick_runtime.telemetry.server import TelemetryServer
from evotick_runtime.wheeled import IR_CHANNELS, WHEEL_CHANNELS
from rigs import Collector
from runtime.telemetry.samples import INFO, Tank, Thermostat, make_tick, wait_until

SCENE = {
    "title": "avoid",
    "arena": {"width_cm": 100, "height_cm": 100, "walls": [[10, 90, 40, 90, 4]], "cylinders": [[80, 70, 5]]},
    "robot": {
        "radius_cm": 6.5,
        "ir_angles_deg": [90, 45, 0, -45, -90, 180],
        "ir_names": [each.name for each in IR_CHANNELS],
        "ir_range_cm": 20,
    },
}
ROBOT = RunInfo(IR_CHANNELS, WHEEL_CHANNELS, 10.0, SCENE)
WALL, ROBOT_BODY, FLOOR = [0x62, 0x73, 0x8C], [0x13, 0x1A, 0x24], [0x0E, 0x14, 0x1D]


@pytest.fixture
def serve():
    servers = []

    def serve(info, *ticks):
        servers.append(TelemetryServer(Start.of(info), lambda: None, pages=load_pages()))
        for tick in ticks:
            servers[-1].publish(TickMessage.of(tick))
        return servers[-1]

    yield serve
    for server in servers:
        server.close("finished")


def robot_tick(**inner):
    senses = {channel.name: 0.0 for channel in IR_CHANNELS} | {"ir_left": 0.75}
    return make_tick(7, senses, command={"left": -0.5, "right": 1.0}, inner=inner)


def expect_panels(page, *ids):
    expect(page.locator("section:visible")).to_have_count(len(ids))
    assert {section.get_attribute("id") for section in page.locator("section:visible").all()} == set(ids)


def colour_at(page, x_cm, y_cm):
    """The arena canvas's pixel at a place in the 100 cm square scene."""
    return page.locator("#arena canvas").evaluate(
        """(canvas, [x, y]) => {
            const zoom = (Math.min(canvas.width, canvas.height) - 16) / 100;
            const place = [canvas.width / 2 + (x - 50) * zoom, canvas.height / 2 - (y - 50) * zoom];
            return [...canvas.getContext("2d").getImageData(...place, 1, 1).data.slice(0, 3)];
        }""",
        [x_cm, y_cm],
    )


def test_the_stop_button_ends_a_real_run(page, in_background):
    servers = queue.Queue()
    telemetry = Telemetry(pages=load_pages(), on_listening=servers.put)
    run = in_background(asyncio.run, run_loop(Tank(), Thermostat(), rate_hz=10, seconds=60, observers=[telemetry]))
    page.goto(page_url(servers.get(timeout=30)))
    expect(page.locator("#senses .value")).to_contain_text("°C")
    expect_panels(page, "senses", "commands", "timing")
    page.click("#stop")
    assert run.result().ending == "stopped"
    expect(page.locator("#notice")).to_have_text("Ended: stopped")
    expect(page.locator("#stop")).to_be_disabled()


def test_without_the_right_token_the_page_only_watches(page, serve):
    server = serve(INFO, make_tick(0))
    page.goto(f"http://127.0.0.1:{server.port}/")
    expect(page.locator("#senses .value")).to_have_text("20.0 °C")
    expect(page.locator("#stop")).to_be_disabled()
    page.goto(f"http://127.0.0.1:{server.port}/#token=wrong")
    page.click("#stop")
    expect(page.locator("#notice")).to_contain_text("Refused: wrong token")


def test_a_robot_is_drawn_where_it_is_with_y_up(page, serve):
    server = serve(ROBOT, robot_tick(x_cm=32, y_cm=27, heading_deg=90, touching=0, pin_26_v=2.5))
    server.publish(Frame(7, simplejpeg.encode_jpeg(np.zeros((120, 188, 3), np.uint8))))
    page.goto(page_url(server))
    expect_panels(page, "arena", "senses", "commands", "chip", "timing", "camera")
    expect(page.locator("#commands .value")).to_have_text(["-0.50", "1.00"])
    expect(page.locator("#camera img")).to_have_js_property("naturalWidth", 188)
    assert colour_at(page, 25, 90) == colour_at(page, 80, 70) == WALL
    assert colour_at(page, 32, 25) == ROBOT_BODY
    assert colour_at(page, 32, 73) == FLOOR
    # It faces up, so the sensor on its left, which sees something, points to lower x.
    assert colour_at(page, 22, 27)[0] > 2 * colour_at(page, 42, 27)[0]


def test_a_robot_with_no_pose_has_no_arena_and_faults_and_silence_show(page, serve):
    server = serve(ROBOT, replace(robot_tick(battery_v=3.7), stale=["ir_rear"], fault="no fresh reading"))
    page.goto(page_url(server))
    expect_panels(page, "senses", "commands", "timing", "inner")
    expect(page.locator(".row.stale .name")).to_have_text("ir_rear")
    expect(page.locator("#notice")).to_have_text("Sending the safe command: no fresh reading")
    expect(page.locator("#status")).to_have_text("No ticks")
    server.publish(TickMessage.of(robot_tick()))
    expect(page.locator("#notice")).to_have_text("Recovered from: no fresh reading")


def test_users_text_stays_text(page, serve):
    markup = "<img src=x onerror=\"document.title='run'\"><b>"
    info = RunInfo([Channel(markup, markup), Channel("__proto__")], INFO.commands, 10, {"title": markup})
    server = serve(info, make_tick(0, {markup: 1.0, "__proto__": 2.0}, fault=markup, inner={markup: np.nan}))
    page.goto(page_url(server))
    expect(page.locator("#senses .name")).to_have_text([markup, "__proto__"])
    expect(page.locator("#senses .value")).to_have_text([f"1.00 {markup}", "2.00"])
    expect(page.locator("#title")).to_have_text(markup)
    expect(page.locator("#notice")).to_contain_text(markup)
    server.close(markup)
    expect(page.locator("#notice")).to_have_text(f"Ended: {markup}")
    assert page.locator("b, img[src=x]").count() == 0


def test_an_evolution_shows_its_curve_and_paths_and_can_be_stopped(page):
    stops = []
    with watch_evolution(scene=SCENE, request_stop=lambda: stops.append(1)) as watcher:
        for number, best in enumerate([None, 0.25, 0.5]):
            generation = {"generation": number, "evaluations": 600 * number, "best": best, "mean": None}
            watcher.publish(generation | {"stage": f"stage {number}", "paths": [[[10, 10], [62, 42]]]})
        page.goto(page_url(watcher.server))
        expect_panels(page, "arena", "fitness")
        expect(page.locator("#fitness dd")).to_have_text(["0.50", "\N{EN DASH}", "stage 2"])
        expect(page.locator("#progress dd")).to_have_text(["2", "1,200"])
        expect(page.locator("#arena small")).to_contain_text("generation 2")
        assert colour_at(page, 62, 42)[1] > 200
        page.click("#stop")
        wait_until(lambda: stops)
    expect(page.locator("#notice")).to_have_text("Ended: stopped")


def test_the_pages_decoder_and_pin_layout_give_known_answers(page, serve):
    page.goto(page_url(serve(INFO)))
    edges = [sign * 2**bits + step for bits in (5, 7, 8, 15, 16, 31, 32) for sign in (1, -1) for step in (-1, 0)]
    value = {
        "numbers": [*edges, 0, 0.1, -1e300, None, True, False],
        "texts": ["é☃" * size for size in (0, 6, 7, 52)] + ["x" * 2**16],
        "wide": {str(key): [[]] for key in range(16)},
    }
    decode = """async (text) => {
        const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
        return (await import("./msgpack.js")).decode(bytes.buffer);
    }"""
    assert page.evaluate(decode, base64.b64encode(msgpack.packb(value)).decode()) == value

    places = "async (pins) => pins.map((await import('./chip.js')).placeOf).map((place) => place.at)"
    left_row_3, bottom_column_10, right_row_2, top_column_1 = 3, 16 + 10, 47 - 2, 63 - 1
    pins = [left_row_3, bottom_column_10, right_row_2, top_column_1]
    assert page.evaluate(places, pins) == [[0, 3.5], [10.5, 16], [16, 2.5], [1.5, 0]]


def open_when_announced(page, monkeypatch, start):
    servers = queue.Queue()
    monkeypatch.setattr("evotick.dashboard.announce", servers.put)
    running = start()
    page.goto(page_url(servers.get(timeout=120)))
    return running


def test_an_adaptation_shows_its_weights_and_takes_changes(page, in_background, monkeypatch):
    champion, seen = random_champion("light-switch"), Collector()
    options = {"seconds": 60, "dashboard": True, "observers": [seen]}
    run = open_when_announced(page, monkeypatch, lambda: in_background(lambda: evotick.adapt(champion, **options)))
    expect_panels(page, "arena", "diagnosis", "changes", "senses", "commands", "weights", "timing")
    expect(page.locator("#diagnosis")).to_contain_text("no fault found")
    page.get_by_label("Examples").select_option('reversed_motors = ["left"]')
    page.get_by_role("button", name="Apply").click()
    expect(page.locator("#diagnosis")).to_contain_text("the left motor is reversed", timeout=30_000)
    page.get_by_label("A change").fill("lamp_cm = [900, 0]")
    page.get_by_role("button", name="Apply").click()
    expect(page.locator("#notice")).to_contain_text("outside the arena")
    page.get_by_label("Examples").select_option("lamp_cm = [30, 40]")
    page.get_by_role("button", name="Apply").click()
    page.get_by_role("button", name="Freeze").click()
    wait_until(lambda: (seen.ticks[-1].inner["lamp_y_cm"], seen.ticks[-1].observation["learning"]) == (40, 0))
    page.get_by_role("button", name="Stop").click()
    assert run.result(timeout=20).run.ending == "stopped"


def test_a_visual_champions_view_is_unwrapped(page, in_background, monkeypatch):
    still = {"robot__wheel_gains": [0, 0], "arena__start_cm": [42.5, 80], "arena__start_heading_deg": 90}
    champion = random_champion("homing", controller="mlp", **still)
    champion.genome[-120:] = 0  # Tiny filters, out of the way.
    run = open_when_announced(
        page, monkeypatch, lambda: in_background(lambda: evotick.run(champion, seconds=60, dashboard=True))
    )
    page.wait_for_function(
        """() => {
            const canvas = document.querySelector("#view canvas");
            const at = (x) => canvas.getContext("2d").getImageData(x * canvas.width, canvas.height / 2, 1, 1).data;
            return at(0.46)[0] > 180 && at(0.46)[1] < 100 && at(0.54)[0] < 80;
        }"""
    )
    page.get_by_role("button", name="Stop").click()
    assert run.result(timeout=20).ending == "stopped"

"""The examples in the pages on the live side are run as they are written."""

import asyncio
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path
from string import Template

import pytest

import evotick
from rigs import port_of, python_process

ROOT = Path(__file__).parents[3]
PAGES = "\n".join((ROOT / "docs" / f"{name}.md").read_text() for name in ("own-controller", "real-robot", "protocols"))


def blocks(kind):
    found = re.findall(rf"^```{kind}\n(.*?)^```", PAGES, re.DOTALL | re.MULTILINE)
    assert found
    return found


@pytest.mark.parametrize("code", blocks("python"), ids=lambda code: code.splitlines()[2][:20])
def test_python(code, capsys):
    exec(code, {})
    assert "assert " in code or re.search(r" 0 with a fault \(finished\)|robot: ok", capsys.readouterr().out)


@pytest.mark.parametrize("line", "".join(blocks("sh")).splitlines())
async def test_commands(line, devices, chip_champion, tmp_path):
    shutil.copy(chip_champion, tmp_path)
    urls = {"ROBOT": f"{devices.robot}?timeout=5", "CHIP": devices.chip, "CAMERA": devices.camera}
    async with python_process("-m", *shlex.split(Template(line).substitute(urls)), cwd=tmp_path) as process:
        if " emulate " in line:
            assert re.fullmatch(rb"robot +serial://.*model=khepera\n", await process.stdout.readline())
        else:
            stdout, stderr = await process.communicate()
            assert process.returncode == 0, stdout + stderr
            assert b" Hz" in stdout


@pytest.mark.parametrize(("kind", "device"), [("chip", "chip"), ("kjunior", "robot"), ("rover", "robot")])
async def test_transcripts(kind, device, devices):
    async with evotick.emulate(model=kind) if kind == "rover" else nullcontext(devices) as served:
        await follow_transcript(kind, device, served)


async def follow_transcript(kind, device, devices):
    reader, writer = await asyncio.open_connection("127.0.0.1", port_of(getattr(devices, device)))
    if device == "chip":  # Other tests share it, and the page shows a blank one.
        writer.write(b'{"jsonrpc":"2.0","method":"program","params":{"config":"%s"}}\n' % (b"0" * 1536))
    for request, reply in re.findall(r"> (.*)\n< (.*)", "".join(blocks(f"text {kind}"))):
        writer.write(request.encode() + b"\n")
        assert (await reader.readline()).decode().rstrip() == reply
    writer.close()


def test_own_controller_on_a_named_robot(devices, monkeypatch, capsys):
    before = devices.pose()
    monkeypatch.setattr("sys.argv", ["own_controller.py", devices.robot])
    runpy.run_path(str(ROOT / "examples/own_controller.py"))
    assert "ticks at 10 Hz" in capsys.readouterr().out
    assert devices.pose() != before


def test_the_heater_warms_up_and_is_left_off():
    heater = runpy.run_path(str(ROOT / "examples/heater.py"))["heater"]
    assert 35 < heater.temperature_c <= 40
    assert heater.power_w == 0


@pytest.mark.parametrize("model", ["thymio", "turtlebot3", "epuck2", "rover"])
def test_the_path_from_the_box_to_an_avoider(model, tmp_path, request):
    """Evolution is cut short."""
    if model == "turtlebot3":
        request.getfixturevalue("network")
    page = (ROOT / "docs/robots.md").read_text()
    (tmp_path / "wiring.toml").write_text(re.search(r"```toml wiring.toml\n(.*?)```", page, re.DOTALL)[1])
    with evotick.emulate(model=model) as devices:
        for line in re.search(rf"```sh {model}\n(.*?)```", page, re.DOTALL)[1].splitlines():
            line += " --generations 2 --workers 1" * (" evolve " in line)
            words = shlex.split(Template(line).substitute(ROBOT=f"{devices.robot}&timeout=10"))
            done = subprocess.run([sys.executable, "-m", *words], cwd=tmp_path, capture_output=True, text=True)
            assert done.returncode == 0, done.stdout + done.stderr
            assert "evolved for the model" not in done.stderr

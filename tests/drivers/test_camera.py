import asyncio
import subprocess

import aiohttp
import psutil
import pytest

from evotick_drivers.camera.client import Camera
from evotick_drivers.camera.emulator import serve_camera
from evotick_drivers.transport.faults import FaultInjector, Faults
from evotick_runtime.bodies import CombinedBody
from evotick_runtime.errors import DeviceError, InputError
from evotick_runtime.loop import run_loop
from numbered_frames import frame_number, numbered_frame
from rigs import FORWARD, REST, Collector, Wheels, eventually, forward, port_of, refusing_port, started


async def test_a_slow_reader_gets_the_newest_frame_and_a_count_of_the_rest():
    sent, allowed = [], 1

    def source(_number):
        if len(sent) == allowed:
            return None
        sent.append(len(sent) + 1)
        return numbered_frame(sent[-1])

    async with serve_camera(source, rate_hz=200) as url, started(Camera(url, silence_s=30)) as camera:
        for allowed in (1, 7, 13, 19):
            await eventually(lambda: camera.newest.number == allowed)  # noqa: B023
            assert (await camera.sense())["camera_frame"].value == frame_number(camera.newest.grey) == allowed
            assert (camera.take_jpeg(), camera.take_jpeg()) == (numbered_frame(allowed), None)
        assert camera.skipped == 15
        assert 0 <= camera.age_s() < 20


async def test_a_dead_camera_goes_stale_stops_the_robot_and_is_opened_again():
    frames_by_connection = {}

    def ten_frames_then_silence(number):  # Each connection has its own task.
        sent = frames_by_connection.setdefault(asyncio.current_task(), [])
        sent.append(number)
        return numbered_frame(number) if len(sent) <= 10 else None

    def until_recovered(tick):
        if len(frames_by_connection) > 1 and not tick.fault:
            seen.request_stop()

    seen = Collector(until_recovered)
    async with serve_camera(ten_frames_then_silence, rate_hz=100) as url:
        camera = Camera(url, max_age_s=0.1, silence_s=0.6)
        await run_loop(CombinedBody(Wheels(), camera), forward, rate_hz=50, seconds=20, observers=[seen])
    for tick in seen.ticks:
        assert (tick.stale == ["camera_frame"]) == (tick.observation.age_s("camera_frame") > 0.1)
    assert {tuple(tick.command.values()) for tick in seen.ticks if tick.stale} == {tuple(REST.values())}
    assert (seen.ticks[-1].command, seen.ticks[0].jpeg[:2]) == (FORWARD, b"\xff\xd8")


async def test_a_damaged_frame_is_counted_and_never_given_out():
    whole = numbered_frame(5)
    frames = iter([whole, whole[:-200] + whole[-2:]])
    async with (
        serve_camera(lambda _: next(frames, None), rate_hz=100) as url,
        started(Camera(url, silence_s=30)) as camera,
    ):
        await eventually(lambda: camera.damaged == 1)
        assert camera.newest.jpeg == whole


async def test_frames_keep_coming_over_a_bad_link():
    injector = FaultInjector(seed=3)
    async with serve_camera(numbered_frame, injector, rate_hz=200) as url, started(Camera(url)) as camera:
        injector.faults = Faults(split=0.3, garble=0.1, disconnect=0.1)
        await eventually(lambda: injector.counts["disconnect"] >= 3 and injector.counts["garble"] >= 3)
        received = camera.received
        await eventually(lambda: camera.newest.number > received)


async def test_the_emulator_speaks_as_mjpg_streamer_does():
    frame = numbered_frame(0)
    async with serve_camera(lambda _: frame) as url, aiohttp.ClientSession() as session:
        async with session.get(url) as stream:
            assert stream.headers["Content-Type"] == "multipart/x-mixed-replace;boundary=boundarydonotcross"
            part = await aiohttp.MultipartReader.from_response(stream).next()
            assert await part.read() == frame
            assert "X-Timestamp" in part.headers
        async with session.get(url.replace("stream", "snapshot")) as snapshot:
            assert await snapshot.read() == frame


async def test_against_ffmpegs_own_server(outside_program):
    source = "-loglevel quiet -re -f lavfi -i testsrc=size=188x120:rate=30 -pix_fmt yuvj420p"
    with refusing_port() as port:
        url = f"http://127.0.0.1:{port}/"
    command = [outside_program("ffmpeg"), "-nostdin", *source.split(), "-f", "mpjpeg", "-listen", "1", url]
    with subprocess.Popen(command) as ffmpeg:
        try:
            # It serves one client and exits, so connecting is no way to ask whether it is ready.
            await eventually(psutil.Process(ffmpeg.pid).net_connections)
            async with started(Camera(url)) as camera:
                first = camera.newest
                await eventually(lambda: camera.newest.number >= first.number + 10)
                assert (camera.newest.grey.shape, camera.damaged) == ((120, 188), 0)
                assert (camera.newest.grey != first.grey).any()
        finally:
            ffmpeg.kill()


async def test_a_camera_that_cannot_be_read_is_one_clear_error():
    with pytest.raises(InputError, match="write it like http://"):
        Camera("tcp://camera:8080")
    async with serve_camera(numbered_frame) as good:
        with refusing_port() as port:
            for place, cause in ((f"{port}/", "Connect"), (f"{port_of(good)}/missing", "404")):
                with pytest.raises(DeviceError, match=f"no frame from the camera.*{cause}") as raised:
                    async with started(Camera(f"http://user:secret@127.0.0.1:{place}")):
                        pass
                assert "secret" not in str(raised.value)

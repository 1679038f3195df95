"""What real cameras do: untidy images, and logins."""

import hashlib
import io
import re
from contextlib import asynccontextmanager

import numpy as np
import pytest
from aiohttp import encode_basic_auth, web
from aiohttp.test_utils import RawTestServer
from PIL import Image

import evotick
from evotick_drivers.camera.client import Camera
from evotick_drivers.camera.emulator import serve_camera
from evotick_drivers.camera.splitter import FrameSplitter
from evotick_runtime.errors import DeviceError, InputError
from evotick_runtime.perception.filtered_camera import FrameFilters
from evotick_runtime.perception.jpeg import decode_frame
from evotick_runtime.perception.mirror import Mirror
from rigs import started


def tidy_frame():
    pixels, file = np.random.default_rng(0).integers(0, 255, (120, 188, 3), np.uint8), io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", restart_marker_rows=1, subsampling=1)
    return file.getvalue()


TIDY = tidy_frame()
UNTIDY = {
    "zeros before restart markers": re.sub(rb"(\xff[\xd0-\xd7])", b"\0\0\\1", TIDY),
    "zeros before the end": TIDY[:-2] + bytes(40) + TIDY[-2:],
    "zeros between tables": TIDY.replace(b"\xff\xdb", b"\0\0\xff\xdb"),
    "no Huffman tables": TIDY[: TIDY.index(b"\xff\xc4")] + TIDY[TIDY.index(b"\xff\xdd") :],
}


@pytest.mark.parametrize("how", UNTIDY)
async def test_an_untidy_frame_is_seen_as_the_tidy_one(how):
    async with serve_camera(lambda _: UNTIDY[how]) as url, started(Camera(url)) as camera:
        assert np.array_equal(camera.newest.grey, decode_frame(TIDY, "GRAY")[..., 0])
    tidy, untidy = (FrameFilters(np.ones(120), Mirror(), 0).see(jpeg) for jpeg in (TIDY, camera.newest.jpeg))
    assert untidy == tidy


@pytest.mark.parametrize("how", UNTIDY)
def test_a_cut_frame_is_refused_however_untidy(how):
    (jpeg,) = FrameSplitter().feed(UNTIDY[how])
    at_restarts = [found.start() + past for found in re.finditer(rb"\xff[\xd0-\xd7]", jpeg) for past in (0, 2)]
    for end in (*range(1000, len(jpeg) - 100, 397), *at_restarts):
        with pytest.raises(ValueError, match=r"cut short|remature end|instead of RST"):
            decode_frame(jpeg[:end] + b"\xff\xd9")


def md5(*parts):
    return hashlib.md5(":".join(parts).encode()).hexdigest()


def is_digest_of(header, password):
    """RFC 2617, section 3.2.2."""
    given = dict(re.findall(r'(\w+)="?([^",]*)', header))
    parts = [given.get(name, "") for name in ("nonce", "nc", "cnonce", "qop")]
    return given.get("response") == md5(md5("admin", "cam", password), *parts, md5("GET", "/video?size=1"))


@asynccontextmanager
async def camera_with_login(scheme, heard):
    async def handle(request):
        heard.append(header := request.headers.get("Authorization", ""))
        if is_digest_of(header, "12#ss") if scheme == "Digest" else header == encode_basic_auth("admin", "12#ss"):
            return web.Response(body=TIDY)
        return web.Response(status=401, headers={"WWW-Authenticate": f'{scheme} realm="cam", nonce="n", qop="auth"'})

    async with RawTestServer(handle) as server:
        yield f"127.0.0.1:{server.port}/video?size=1"


@pytest.mark.parametrize("scheme", ["Basic", "Digest"])
async def test_a_login(scheme):
    async with camera_with_login(scheme, heard := []) as place:
        async with started(Camera(f"http://admin:12%23ss@{place}")) as camera:
            assert camera.newest.jpeg == TIDY
        with pytest.raises(DeviceError, match="answered 401") as raised:
            async with started(Camera(f"http://admin:wrong@{place}")):
                pass
    assert "wrong" not in str(raised.value)
    assert {header.partition(" ")[0] for header in heard} == {"", scheme}


@pytest.mark.parametrize("device", ["camera", "robot", "chip"])
@pytest.mark.parametrize(
    "url",
    [
        "http://user:12#s3cret@host/",
        "http://user:s3/cret@host/",
        "tcp://user:s3cret@host:1",
        "rtsp://user:s3cret@host/",
        "user:s3cret@host",
        "rtsp://host/video.cgi?user=admin&pwd=s3cret",
    ],
)
def test_a_bad_url_is_refused_before_any_look_up_and_without_its_password(device, url, monkeypatch):
    monkeypatch.setattr("socket.getaddrinfo", lambda *_, **__: pytest.fail("a name was looked up"))
    with pytest.raises(InputError) as raised:
        evotick.check(**{device: url})
    assert not re.search("s3|cret", str(raised.value))

"""The University of Fribourg's public e-puck2 client, against our emulator."""

import json
import subprocess

import pytest

import evotick

CLIENT = """
import json, sys, time, unittest.mock
# Its object detector needs these, and is not used.
for name in ("torch", "cv2", "unifr_api_epuck.epuck.models.helper", "unifr_api_epuck.epuck.models.yolo"):
    sys.modules[name] = unittest.mock.MagicMock()
from unifr_api_epuck.epuck.epuck_wifi import WifiEpuck

robot = WifiEpuck("127.0.0.1")
robot.init_sensors()
seen = {"proximity": robot.get_prox(), "battery": robot.get_battery_level()}
robot.set_speed(-2, -4)
while robot.get_motors_steps()[1] > -400:
    robot.go_on()
    time.sleep(0.01)
seen["steps"] = robot.get_motors_steps()
robot.set_speed(0)
robot.init_camera(".")
while not robot.get_camera()[0].any():
    robot.go_on()
    time.sleep(0.01)
seen["shades"] = [[int(each[60, 0]), int(each[60, -1])] for each in robot.get_camera()]
print(json.dumps(seen))
"""


def test_it_reads_drives_and_films(network, peer_python, tmp_path):
    arena = {"width_cm": 60, "height_cm": 60, "start_cm": [55.5, 30], "start_heading_deg": 17, "colour": [200] * 3}
    with evotick.emulate(model="epuck2", port=1000, settings={"arena": arena, "vary": {}}) as devices:
        done = subprocess.run([peer_python("unifr"), "-c", CLIENT], cwd=tmp_path, capture_output=True, timeout=60)
        assert done.returncode == 0, done.stderr
        pose = devices.pose()
    seen = json.loads(done.stdout.splitlines()[-1])
    assert seen["proximity"].index(max(seen["proximity"])) == 0  # The wall is 17 degrees to its right.
    assert seen["proximity"][0] == pytest.approx(0.36 * 4095, rel=0.2)
    assert seen["steps"][0] == pytest.approx(seen["steps"][1] / 2, rel=0.1)
    assert seen["shades"] == [pytest.approx([200, 200], abs=8)] * 3
    assert pose["x_cm"] < 53
    assert 300 < pose["heading_deg"] < 360

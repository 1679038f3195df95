// Connects to telemetry and redraws. A panel is {id, visible(), draw(section)}, and shows itself
// when the run has something for it.

import { arena } from "./arena.js";
import { camera } from "./camera.js";
import { commands, inner, senses } from "./channels.js";
import { chip } from "./chip.js";
import { fitness } from "./fitness.js";
import { drawHeader } from "./header.js";
import { changes, diagnosis, weights, wireChanges } from "./learning.js";
import { decode, encodeTextMap } from "./msgpack.js";
import { receive, state } from "./state.js";
import { timing } from "./timing.js";
import { view } from "./view.js";

const PANELS = [arena, fitness, diagnosis, changes, view, senses, commands, chip, weights, timing, camera, inner];
const token = new URLSearchParams(location.hash.slice(1)).get("token");
let drawPending = false;

function requestDraw() {
  if (!drawPending) requestAnimationFrame(draw);
  drawPending = true;
}

function draw() {
  drawPending = false;
  drawHeader(Boolean(token));
  if (!state.start) return;
  const sections = PANELS.map((panel) => [panel, document.getElementById(panel.id)]);
  for (const [panel, section] of sections) section.hidden = !panel.visible();
  for (const [panel, section] of sections.filter(([, section]) => !section.hidden)) {
    try {
      panel.draw(section);
    } catch (error) {
      reportError(error); // A scene that one panel cannot draw must not freeze the others.
    }
  }
}

function setConnected(connected) {
  state.connected = connected;
  requestDraw();
}

const socket = new WebSocket(`ws://${location.host}/telemetry`);
socket.binaryType = "arraybuffer";
socket.onopen = () => setConnected(true);
socket.onclose = () => setConnected(false);
socket.onmessage = ({ data }) => {
  receive(decode(data));
  requestDraw();
};

document.getElementById("stop").onclick = () => socket.send(encodeTextMap({ type: "stop", token }));
wireChanges((text) => socket.send(encodeTextMap({ type: "change", token: token ?? "", text })));
// The next run on the same port differs only in its token, which by itself reloads nothing.
addEventListener("hashchange", () => location.reload());
const resizing = new ResizeObserver(requestDraw);
for (const section of document.querySelectorAll("section")) resizing.observe(section);
setInterval(requestDraw, 1000);

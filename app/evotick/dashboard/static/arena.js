// The world from above. Inside `draw` the pen works in centimetres, with y up.

import { colours, disc, extent, faded, freshCanvas, gridValues, stroke } from "./draw.js";
import { state } from "./state.js";

const POSE = ["x_cm", "y_cm", "heading_deg"];
const IR_HALF_ANGLE_RAD = 0.3;
const TRAIL_SHADES = 24;
const radians = (degrees) => (degrees * Math.PI) / 180;
const hasPose = (tick) => tick !== undefined && POSE.every((name) => name in tick.inner);

export const drawnByArena = (name) => arena.visible() && ([...POSE, "touching", "lit"].includes(name) || /^(rival|lamp|switch|target)_/.test(name));

export const arena = {
  id: "arena",
  visible() {
    if (state.start.mode !== "evolve") return hasPose(state.ticks.at(-1));
    return "arena" in state.start.scene || state.paths !== null;
  },
  draw(section) {
    const { scene } = state.start;
    const trail = state.ticks.map(({ inner }) => [inner.x_cm, inner.y_cm]);
    const paths = state.paths?.paths ?? [];
    const bounds = scene.arena
      ? [
          [0, scene.arena.width_cm],
          [0, scene.arena.height_cm],
        ]
      : boundsAround([trail, ...paths].flat());
    const { pen, pixel } = lookDown(section, bounds);
    drawFloor(pen, bounds, pixel);
    drawPatches(pen, scene.arena?.patches ?? {}, state.ticks.at(-1)?.inner ?? {});
    paths.forEach((path, trial) => drawTrial(pen, path, trial, pixel));
    drawTrail(pen, trail, pixel);
    const tick = state.ticks.at(-1);
    if (hasPose(tick)) drawRobot(pen, tick, scene.robot ?? {}, pixel);
    if (tick && "rival_x_cm" in tick.inner)
      disc(pen, tick.inner.rival_x_cm, tick.inner.rival_y_cm, scene.robot?.radius_cm ?? 3, colours.second);
    drawObstacles(pen, scene.arena ?? {}, pixel);
    section.querySelector("small").textContent = caption(tick);
  },
};

function caption(tick) {
  if (!hasPose(tick))
    return state.paths ? `the best robot's trials, generation ${state.paths.generation}` : "";
  const { x_cm, y_cm, heading_deg, touching } = tick.inner;
  const heading = ((Math.round(heading_deg) % 360) + 360) % 360;
  return `${touching ? "touching · " : ""}x ${x_cm.toFixed(1)} cm · y ${y_cm.toFixed(1)} cm · heading ${heading}°`;
}

function boundsAround(points) {
  return [0, 1]
    .map((axis) => extent(points.map((point) => point[axis])))
    .map(([low, high]) => [low - 25, high + 25]);
}

function lookDown(section, [[left, right], [bottom, top]]) {
  const { pen, width, height } = freshCanvas(section);
  const zoom = Math.min((width - 16) / (right - left), (height - 16) / (top - bottom));
  pen.translate(width / 2, height / 2);
  pen.scale(zoom, -zoom);
  pen.translate(-(left + right) / 2, -(bottom + top) / 2);
  return { pen, pixel: 1 / zoom };
}

function drawFloor(pen, [[left, right], [bottom, top]], pixel) {
  pen.fillStyle = colours.well;
  pen.fillRect(left, bottom, right - left, top - bottom);
  const [colour, count] = [faded(colours.line, 0.55), (span) => span / pixel / 30];
  for (const x of gridValues([left, right], count(right - left)))
    stroke(
      pen,
      [
        [x, bottom],
        [x, top],
      ],
      colour,
      pixel,
    );
  for (const y of gridValues([bottom, top], count(top - bottom)))
    stroke(
      pen,
      [
        [left, y],
        [right, y],
      ],
      colour,
      pixel,
    );
}

function drawPatches(pen, patches, inner) {
  const tones = { target: colours.danger, lamp: colours.warm, switch: colours.muted };
  for (const [name, [x, y, radius]] of Object.entries(patches)) {
    const tone = faded(tones[name] ?? colours.muted, name === "lamp" && inner.lit ? 0.7 : 0.22);
    disc(pen, inner[`${name}_x_cm`] ?? x, inner[`${name}_y_cm`] ?? y, radius, tone);
  }
}

function drawObstacles(pen, { walls = [], cylinders = [] }, pixel) {
  for (const [x0, y0, x1, y1, thickness] of walls) {
    stroke(
      pen,
      [
        [x0, y0],
        [x1, y1],
      ],
      colours.wall,
      Math.max(thickness, 3 * pixel),
    );
  }
  for (const [x, y, radius] of cylinders) disc(pen, x, y, radius, colours.wall);
}

function drawTrial(pen, path, trial, pixel) {
  if (!path.length) return;
  const colour = `hsl(${165 + trial * 61} 75% 66%)`;
  stroke(pen, path, colour, 1.6 * pixel);
  disc(pen, ...path[0], 3 * pixel, colour);
  disc(pen, ...path.at(-1), 6 * pixel, colour);
}

function drawTrail(pen, trail, pixel) {
  const length = Math.ceil(trail.length / TRAIL_SHADES);
  pen.lineCap = "butt"; // Round ends would overlap, and show as beads.
  for (let from = 0; from < trail.length; from += length) {
    const newness = (from + length) / trail.length;
    stroke(
      pen,
      trail.slice(from, from + length + 1),
      faded(colours.accent, 0.25 + 0.75 * newness ** 2),
      2.2 * pixel,
    );
  }
  pen.lineCap = "round";
}

function drawRobot(pen, tick, { radius_cm: radius = 3, ir_angles_deg = [], ir_names = [], ir_range_cm = 0 }, pixel) {
  pen.save();
  pen.translate(tick.inner.x_cm, tick.inner.y_cm);
  pen.rotate(radians(tick.inner.heading_deg));
  ir_angles_deg.forEach((angle, place) => {
    drawBeam(pen, radians(angle), radius, ir_range_cm, tick.senses[ir_names[place]] || 0);
  });
  for (const side of [-0.92, 0.92]) {
    stroke(
      pen,
      [
        [-0.33 * radius, side * radius],
        [0.33 * radius, side * radius],
      ],
      colours.text,
      0.3 * radius,
    );
  }
  const rim = tick.inner.touching ? colours.danger : colours.accent;
  disc(pen, 0, 0, radius, rim);
  disc(pen, 0, 0, Math.max(0, radius - 2.5 * pixel), colours.card);
  stroke(
    pen,
    [
      [0, 0.4 * radius],
      [0.5 * radius, 0],
      [0, -0.4 * radius],
    ],
    rim,
    2.5 * pixel,
  );
  pen.restore();
}

function drawBeam(pen, angle, radius, range, level) {
  const glow = pen.createRadialGradient(0, 0, radius, 0, 0, radius + range);
  glow.addColorStop(0, faded(colours.warm, 0.16 + 0.8 * Math.sqrt(level)));
  glow.addColorStop(1, faded(colours.warm, 0.02));
  pen.beginPath();
  pen.moveTo(0, 0);
  pen.arc(0, 0, radius + range, angle - IR_HALF_ANGLE_RAD, angle + IR_HALF_ANGLE_RAD);
  pen.fillStyle = glow;
  pen.fill();
}

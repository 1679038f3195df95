// The mirror's ring unwrapped, with the evolved filters on it.

import { colours, faded, freshCanvas, label } from "./draw.js";
import { state } from "./state.js";

const [COLUMNS, ROWS] = [256, 32];
const strip = Object.assign(document.createElement("canvas"), { width: COLUMNS, height: ROWS });
let shown = null;

export const view = {
  id: "view",
  visible: () => "filters" in state.start.scene && state.ticks.length > 0,
  draw(section) {
    if (state.frame && state.frame !== shown) unwrap((shown = state.frame), state.start.scene.mirror);
    const { pen, width, height } = freshCanvas(section);
    pen.drawImage(strip, 0, 0, width, height);
    state.start.scene.filters.forEach(({ sections }, place) => {
      const output = state.ticks.at(-1).senses[`vision_${place}`] ?? 0;
      for (const lap of [-1, 0, 1]) {
        for (const [left, top, right, bottom, sign] of sections) {
          const box = [(left + lap) * width, top * height, (right - left) * width, (bottom - top) * height];
          pen.fillStyle = faded(sign > 0 ? "#ffffff" : "#000000", 0.3);
          pen.strokeStyle = faded(colours.accent, 0.3 + output);
          pen.fillRect(...box);
          pen.strokeRect(...box);
        }
        const [left, top] = sections[0];
        label(pen, `${place}: ${output.toFixed(2)}`, (left + lap) * width + 3, top * height + 8, "left", "#fff");
      }
    });
  },
};

async function unwrap({ jpeg }, { centre_px: [centreX, centreY], floor_px, sky_px, ahead_deg, mirrored }) {
  const frame = await createImageBitmap(new Blob([jpeg], { type: "image/jpeg" }));
  const pen = strip.getContext("2d");
  const zoom = ROWS / (sky_px - floor_px);
  for (let column = 0; column < COLUMNS; column++) {
    // Turn the frame until this column's spoke points up, and keep one pixel's width of it.
    const turns = ((column + 0.5) / COLUMNS - 0.5) * (mirrored ? -1 : 1) + ahead_deg / 360;
    pen.save();
    pen.beginPath();
    pen.rect(column, 0, 1, ROWS);
    pen.clip();
    pen.translate(column + 0.5, sky_px * zoom);
    pen.scale(1, zoom);
    pen.rotate(-2 * Math.PI * turns);
    pen.drawImage(frame, -centreX, -centreY);
    pen.restore();
  }
  frame.close();
}

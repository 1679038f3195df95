// The camera's newest frame, and its age, so that a dead camera does not pass for a still scene.

import { state } from "./state.js";

let shown = null;

export const camera = {
  id: "camera",
  visible: () => state.frame !== null,
  draw(section) {
    const { frame, ticks, start } = state;
    const ageS = Math.max(0, (ticks.at(-1)?.index ?? 0) - frame.index) / start.rate_hz;
    section.querySelector("small").textContent = `received ${ageS.toFixed(1)} s ago`;
    if (frame === shown) return;
    const image = section.querySelector("img");
    URL.revokeObjectURL(image.src);
    image.src = URL.createObjectURL(new Blob([frame.jpeg], { type: "image/jpeg" }));
    shown = frame;
  },
};

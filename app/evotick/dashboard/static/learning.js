// A plastic network's weights, and the controls that change an adaptation.

import { colours, faded, freshCanvas } from "./draw.js";
import { state } from "./state.js";

const WEIGHT = /^w_(\d+)_(\d+)$/;
const weightsOf = (tick) => Object.entries(tick?.inner ?? {}).filter(([name]) => WEIGHT.test(name));

export const drawnByWeights = (name) => WEIGHT.test(name);

export const weights = {
  id: "weights",
  visible: () => weightsOf(state.ticks.at(-1)).length > 0,
  draw(section) {
    const all = weightsOf(state.ticks.at(-1));
    const { pen, width, height } = freshCanvas(section);
    const count = Math.round(Math.sqrt(all.length));
    const side = Math.min(width, height) / count;
    pen.translate((width - side * count) / 2, 0);
    for (const [name, weight] of all) {
      const [, post, pre] = name.match(WEIGHT);
      pen.fillStyle = faded(weight < 0 ? colours.second : colours.warm, 0.05 + Math.abs(weight));
      pen.fillRect(pre * side, post * side, side - 1, side - 1);
    }
  },
};

export const changes = {
  id: "changes",
  visible: () => state.start.mode === "run" && state.start.scene.changeable === true,
  draw(section) {
    for (const control of section.querySelectorAll("button")) control.disabled = !state.connected;
  },
};

export function wireChanges(send) {
  const form = document.querySelector("#changes form");
  const { example, text } = form.elements;
  example.onchange = () => (text.value = example.value);
  form.onsubmit = (event) => {
    event.preventDefault();
    state.problem = null;
    send(event.submitter?.value || text.value);
  };
}

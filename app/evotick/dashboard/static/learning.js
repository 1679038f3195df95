// A plastic network's weights, and the controls that change an adaptation.

import { colours, faded, freshCanvas } from "./draw.js";
import { state } from "./state.js";

const WEIGHT = /^w_(\d+)_(\d+)$/;
const weightsOf = (tick) => Object.entries(tick?.inner ?? {}).filter(([name]) => WEIGHT.test(name));

export const drawnByLearning = (name) => WEIGHT.test(name) || ["probing", "true_proximity"].includes(name);

export const weights = {
  id: "weights",
  visible: () => weightsOf(state.ticks.at(-1)).length > 0,
  draw(section) {
    const all = weightsOf(state.ticks.at(-1));
    const { pen, width, height } = freshCanvas(section);
    const cells = all.map(([name, weight]) => [...name.match(WEIGHT).slice(1).map(Number), weight]);
    const posts = [...new Set(cells.map(([post]) => post))];
    const pres = [...new Set(cells.map(([, pre]) => pre))].sort((a, b) => a - b);
    const largest = Math.max(1, ...cells.map(([, , weight]) => Math.abs(weight)));
    const side = Math.min(width / pres.length, height / posts.length);
    pen.translate((width - side * pres.length) / 2, 0);
    for (const [post, pre, weight] of cells) {
      pen.fillStyle = faded(weight < 0 ? colours.second : colours.warm, 0.05 + Math.abs(weight) / largest);
      pen.fillRect(pres.indexOf(pre) * side, posts.indexOf(post) * side, side - 1, side - 1);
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

export const diagnosis = {
  id: "diagnosis",
  visible: () => state.start.scene.recovery !== undefined && state.ticks.length > 0,
  draw(section) {
    const tick = state.ticks.at(-1);
    const lines = tick.diagnosis ?? ["no fault found"];
    section.querySelector("small").textContent = tick.inner.probing ? "testing itself" : "";
    section.querySelector("p").textContent = lines.join("; ");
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

// The title, the run's status and progress, and the notice for faults and endings.

import { showFigures } from "./draw.js";
import { recentTicks, state } from "./state.js";

const MODES = { run: "Live", replay: "Replay", evolve: "Evolving" };
const FAULT_SHOWN_S = 4;
const byId = (id) => document.getElementById(id);

export function drawHeader(canStop) {
  const title = state.start?.scene.title ?? "";
  byId("title").textContent = title;
  document.title = title ? `${title} · evotick` : "evotick";
  const [textContent, className] = status();
  setIfChanged(byId("status"), { textContent, className });
  setIfChanged(byId("notice"), { textContent: notice(), hidden: !notice() });
  showFigures(byId("progress"), progress());
  byId("stop").disabled = !canStop || !state.connected;
  byId("stop").title = canStop ? "" : "Open the address with its #token= part to be able to stop the run";
}

// A screen reader repeats a status or an alert each time that it is written.
function setIfChanged(target, properties) {
  for (const [name, value] of Object.entries(properties)) if (target[name] !== value) target[name] = value;
}

function status() {
  if (state.ending !== null) return ["Ended", ""];
  if (!state.connected) return ["Disconnected", "bad"];
  if (!state.start) return ["Connecting", ""];
  const silenceS = (performance.now() - state.heardMs) / 1000;
  if (state.start.mode === "run" && silenceS > 1 + 3 / state.start.rate_hz) return ["No ticks", "warn"];
  return state.ticks.at(-1)?.fault ? ["Fault", "bad"] : [MODES[state.start.mode], "good"];
}

function notice() {
  if (state.ending !== null) return `Ended: ${state.ending}`;
  if (!state.connected) return "The connection was lost. What is shown is no longer live.";
  return [state.problem, recentFault()].filter(Boolean).join(" ");
}

// A fault of one tick stays up for long enough to be read.
function recentFault() {
  const [newest, faulty] = [state.ticks.at(-1), recentTicks().findLast((tick) => tick.fault)];
  if (!faulty || newest.t_s - faulty.t_s > FAULT_SHOWN_S) return "";
  return faulty === newest ? `Sending the safe command: ${faulty.fault}` : `Recovered from: ${faulty.fault}`;
}

function progress() {
  const [tick, generation] = [state.ticks.at(-1), state.generations.at(-1)];
  if (generation)
    return {
      generation: generation.generation,
      evaluations: Math.round(generation.evaluations).toLocaleString("en"),
    };
  if (!tick) return {};
  const figures = {
    time: `${tick.t_s.toFixed(1)} s`,
    tick: tick.index,
    rate: `${Number(state.start.rate_hz.toPrecision(4))} Hz`,
  };
  return state.dropped ? { "ticks not shown": state.dropped, ...figures } : figures;
}

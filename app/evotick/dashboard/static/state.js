// Everything that the panels draw, built up from telemetry messages.

const VERSION = 1;
const KEPT_TICKS = 3000;

export const state = {
  start: null,
  ticks: [],
  frame: null,
  generations: [],
  paths: null,
  dropped: 0,
  ending: null,
  problem: null,
  connected: false,
  heardMs: 0,
};

const handlers = {
  start(message) {
    if (message.version === VERSION) state.start = message;
    else state.problem = `This page reads telemetry version ${VERSION}, not ${message.version}. Reload it.`;
  },
  tick(message) {
    state.ticks.push(message);
    if (state.ticks.length > KEPT_TICKS) state.ticks.shift();
  },
  frame: (message) => (state.frame = message),
  generation: (message) => state.generations.push(message),
  paths: (message) => (state.paths = message),
  dropped: (message) => (state.dropped += message.ticks),
  refused: (message) => (state.problem = `Refused: ${message.reason}.`),
  end: (message) => (state.ending = message.ending),
};

export function receive(message) {
  state.heardMs = performance.now();
  handlers[message.type]?.(message);
}

export const recentTicks = () => state.ticks.slice(-200);

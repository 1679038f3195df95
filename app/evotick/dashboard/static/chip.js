// The transistor array's 16 x 16 cells, with the pins in use at their places round its edge.

import { clamp, colours, disc, faded, freshCanvas, label } from "./draw.js";
import { state } from "./state.js";

const CELLS = 16;
const SUPPLY_V = 5;
const PIN_NAME = /^pin_([0-9]|[1-5][0-9]|6[0-3])_v$/;
const LABEL_SIZE = [62, 14];

export const drawnByChip = (name) => PIN_NAME.test(name);

export const chip = {
  id: "chip",
  visible: () => pinsInUse().size > 0,
  draw(section) {
    const { pen, width, height } = freshCanvas(section);
    const cell = Math.max(2, Math.min(width - 2 * (LABEL_SIZE[0] + 14), height - 76) / CELLS);
    pen.translate((width - CELLS * cell) / 2, (height - CELLS * cell) / 2);
    drawCells(pen, cell);
    const [pins, taken] = [pinsInUse(), []];
    for (let pin = 0; pin < 4 * CELLS; pin++) {
      const { at, outward } = placeOf(pin);
      const [x, y] = at.map((cells, axis) => cells * cell + 5 * outward[axis]);
      if (!pins.has(pin)) disc(pen, x, y, 1.2, colours.wall);
      else drawPin(pen, [x, y], outward, `${pin}: ${pins.get(pin).toFixed(2)} V`, pins.get(pin), taken);
    }
  },
};

function pinsInUse() {
  const values = Object.entries(state.ticks.at(-1)?.inner ?? {});
  return new Map(
    values
      .filter(([name]) => drawnByChip(name))
      .map(([name, volts]) => [Number(name.match(PIN_NAME)[1]), volts]),
  );
}

/** Pins run anticlockwise from the top of the left edge. Positions are in cells, with y down. */
export function placeOf(pin) {
  const along = (pin % CELLS) + 0.5;
  return [
    { at: [0, along], outward: [-1, 0] },
    { at: [along, CELLS], outward: [0, 1] },
    { at: [CELLS, CELLS - along], outward: [1, 0] },
    { at: [CELLS - along, 0], outward: [0, -1] },
  ][Math.floor(pin / CELLS)];
}

function drawCells(pen, cell) {
  pen.fillStyle = faded(colours.wall, 0.25);
  pen.beginPath();
  for (let place = 0; place < CELLS * CELLS; place++) {
    pen.roundRect((place % CELLS) * cell + 1, Math.floor(place / CELLS) * cell + 1, cell - 2, cell - 2, 1.5);
  }
  pen.fill();
}

function drawPin(pen, [x, y], [outX, outY], text, volts, taken) {
  const colour = `color-mix(in srgb, ${colours.warm} ${100 * clamp(volts / SUPPLY_V)}%, ${colours.second})`;
  disc(pen, x, y, 4, colour);
  const centre = [x + outX * (LABEL_SIZE[0] / 2 + 7), y + outY * 13];
  const overlaps = (other) =>
    centre.every((value, axis) => Math.abs(value - other[axis]) < LABEL_SIZE[axis] - 1);
  while (taken.some(overlaps)) centre[1] += outY || -outX; // Neighbouring pins are closer than their labels.
  taken.push(centre);
  label(pen, text, ...centre, "center", colour);
}

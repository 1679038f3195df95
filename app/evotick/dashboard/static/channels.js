// Named numbers as rows: recent history, a bar and the value. Works for any device's channels.

import { drawnByArena } from "./arena.js";
import { drawnByChip } from "./chip.js";
import { clamp, colours, element, extent, fillUnder, format, freshCanvas, scale, stroke } from "./draw.js";
import { drawnByLearning } from "./learning.js";
import { recentTicks, state } from "./state.js";

const MAX_ROWS = 32;

function innerChannels() {
  const names = Object.keys(state.ticks.at(-1)?.inner ?? {});
  return names
    .filter((name) => !drawnByArena(name) && !drawnByChip(name) && !drawnByLearning(name))
    .map((name) => ({ name, unit: "" }));
}

// A line camera's 64 pixels go last, so that they crowd out nothing else.
function senseChannels() {
  const isPixel = ({ name }) => Number(name.startsWith("pixel_"));
  return state.start.senses.toSorted((a, b) => isPixel(a) - isPixel(b));
}

export const senses = rowsPanel("senses", senseChannels, colours.warm);
export const commands = rowsPanel("commands", () => state.start.commands, colours.accent);
export const inner = rowsPanel("inner", innerChannels, colours.second);

/** `group` is both the section's id and the tick's field. */
function rowsPanel(group, listChannels, colour) {
  return {
    id: group,
    visible: () => listChannels().length > 0,
    draw(section) {
      const [channels, ticks, rows] = [listChannels(), recentTicks(), section.querySelector(".rows")];
      const shown = channels.slice(0, MAX_ROWS);
      if (rows.children.length !== shown.length) rows.replaceChildren(...shown.map(newRow));
      rows.style.setProperty("--tone", colour);
      shown.forEach((channel, place) => {
        const stale = group === "senses" && Boolean(ticks.at(-1)?.stale.includes(channel.name));
        const values = ticks.map((tick) => tick[group][channel.name]);
        showValue(rows.children[place], channel, values.at(-1), stale);
        drawHistory(rows.children[place], channel, ticks, values, colour);
      });
      section.querySelector("small").textContent = caption(ticks, channels.length - shown.length);
    },
  };
}

function caption(ticks, leftOut) {
  const span = ticks.length ? `last ${Math.round(ticks.at(-1).t_s - ticks[0].t_s)} s` : "";
  return leftOut ? `${leftOut} more not shown · ${span}` : span;
}

function newRow() {
  const plot = element("div", "plot", element("canvas", ""));
  return element(
    "div",
    "row",
    element("span", "name"),
    plot,
    element("span", "bar", element("i", "")),
    element("span", "value"),
  );
}

function showValue(row, { name, unit, low, high }, value, stale) {
  const limited = Number.isFinite(low) && Number.isFinite(high);
  const text = format(value, limited ? Math.max(-low, high) / 2 : undefined);
  row.classList.toggle("unlimited", !limited);
  row.classList.toggle("stale", stale);
  Object.assign(row.querySelector(".name"), { textContent: name, title: name });
  row.querySelector(".value").textContent = stale ? "stale" : `${text} ${unit}`.trim();
}

function drawHistory(row, channel, ticks, values, colour) {
  const range = extent([...values, channel.low, channel.high]);
  const fraction = scale(range, 0, 1);
  const [zero, now] = [clamp(fraction(0)), clamp(fraction(values.at(-1) ?? 0))];
  const bar = { left: `${100 * Math.min(zero, now)}%`, width: `${100 * Math.abs(now - zero)}%` };
  Object.assign(row.querySelector(".bar i").style, bar);

  const { pen, width, height } = freshCanvas(row);
  const [x, y] = [scale(extent(ticks.map((tick) => tick.t_s)), 2, width - 2), scale([0, 1], height - 3, 3)];
  const points = values.map((value, place) => [x(ticks[place].t_s), y(fraction(value))]);
  fillUnder(pen, points, y(zero), colour);
  stroke(pen, points, colour, 1.4);
}

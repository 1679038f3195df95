// What the panels share: colours, number formats, canvases and charts. Text is only ever set as text.

const style = getComputedStyle(document.documentElement);
const names = ["card", "well", "line", "text", "muted", "wall", "accent", "second", "warm", "danger"];
export const colours = Object.fromEntries(
  names.map((name) => [name, style.getPropertyValue(`--${name}`).trim()]),
);
const LABEL_FONT = `11px ${style.getPropertyValue("--sans")}`;

export function faded(colour, alpha) {
  return (
    colour +
    Math.round(255 * clamp(alpha))
      .toString(16)
      .padStart(2, "0")
  );
}

export function clamp(fraction) {
  return Math.min(1, Math.max(0, fraction || 0));
}

/** `size` sets the precision. Give a channel's full scale, and its digits will hold still. */
export function format(value, size = Math.abs(value)) {
  if (value === undefined || value === null) return "–";
  if (size >= 1e6 || (size > 0 && size < 1e-3)) return value.toExponential(1);
  return value.toFixed(size >= 100 ? 0 : size >= 10 ? 1 : size >= 0.1 || size === 0 ? 2 : 3);
}

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

export function showFigures(list, figures) {
  const item = ([label, value]) => element("div", "", element("dt", "", label), element("dd", "", value));
  list.replaceChildren(...Object.entries(figures).map(item));
}

/** Clear a canvas, size it to the screen's pixels, and return a pen that works in CSS pixels. */
export function freshCanvas(parent) {
  const canvas = parent.querySelector("canvas");
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { lineCap: "round", lineJoin: "round", font: LABEL_FONT, textBaseline: "middle" });
  return { pen, width, height };
}

/** A point that is not a number breaks the line. */
export function stroke(pen, points, colour, width) {
  pen.beginPath();
  let lifted = true;
  for (const [x, y] of points) {
    const known = Number.isFinite(x) && Number.isFinite(y);
    if (known && lifted) pen.moveTo(x, y);
    if (known) pen.lineTo(x, y);
    lifted = !known;
  }
  Object.assign(pen, { strokeStyle: colour, lineWidth: width });
  pen.stroke();
}

export function fillUnder(pen, points, baseY, colour) {
  const known = points.filter(([, y]) => Number.isFinite(y));
  if (!known.length) return;
  pen.beginPath();
  for (const point of [[known[0][0], baseY], ...known, [known.at(-1)[0], baseY]]) pen.lineTo(...point);
  pen.fillStyle = faded(colour, 0.12);
  pen.fill();
}

export function disc(pen, x, y, radius, colour) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fillStyle = colour;
  pen.fill();
}

export function label(pen, text, x, y, align, colour = colours.muted) {
  Object.assign(pen, { textAlign: align, fillStyle: colour });
  pen.fillText(text, x, y);
}

/** The least and greatest finite values, moved apart if they are equal. */
export function extent(values) {
  const known = values.filter(Number.isFinite);
  if (!known.length) return [0, 1];
  const [low, high] = [known.reduce((a, b) => Math.min(a, b)), known.reduce((a, b) => Math.max(a, b))];
  return low < high ? [low, high] : [low, low + Math.max(1, Math.abs(low))];
}

/** A function from [low, high] to [from, to]. A missing value becomes NaN. */
export function scale([low, high], from, to) {
  return (value) => from + (((value ?? NaN) - low) / (high - low)) * (to - from);
}

/** Round numbers from low to high, about `count` of them. */
export function gridValues([low, high], count, leastStep = 0) {
  const rough = Math.max((high - low) / Math.max(count, 1), leastStep);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough * 0.999);
  const first = Math.ceil(low / step);
  const length = Math.floor(high / step) - first + 1;
  return Array.from({ length }, (_, place) => Number(((first + place) * step).toPrecision(12)));
}

/** Draw `series` of {values, colour} against `xs`, with axes. Returns the pen and the x scale. */
export function chart(parent, xs, series, { xUnit = "", yUnit = "", including = [] }) {
  const { pen, width, height } = freshCanvas(parent);
  const [low, high] = extent([...including, ...series.flatMap(({ values }) => values)]);
  const [xRange, yRange] = [extent(xs), [low, high + 0.08 * (high - low)]];
  const yValues = gridValues(yRange, height / 48);
  const left = 10 + Math.max(...yValues.map((value) => pen.measureText(value + yUnit).width));
  const [right, bottom] = [width - 16, height - 20];
  const [x, y] = [scale(xRange, left, right), scale(yRange, bottom, 6)];
  for (const value of yValues) {
    stroke(
      pen,
      [
        [left, y(value)],
        [right, y(value)],
      ],
      colours.line,
      1,
    );
    label(pen, value + yUnit, left - 8, y(value), "right");
  }
  for (const value of gridValues(xRange, width / 80, 1))
    label(pen, value + xUnit, x(value), height - 6, "center");
  for (const { values, colour } of series) {
    const points = values.map((value, place) => [x(xs[place]), y(value)]);
    fillUnder(pen, points, bottom, colour);
    stroke(pen, points, colour, 1.6);
    disc(pen, ...points.at(-1), 3, colour);
  }
  return { pen, x, bottom };
}

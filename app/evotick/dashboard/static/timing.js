// How late each tick began and how long it took, with a mark where ticks were skipped.

import { chart, colours, showFigures, stroke } from "./draw.js";
import { recentTicks, state } from "./state.js";

const milliseconds = (value) => `${value.toFixed(value < 10 ? 2 : 0)} ms`;

export const timing = {
  id: "timing",
  visible: () => state.ticks.length > 0,
  draw(section) {
    const ticks = recentTicks();
    const latenessMs = ticks.map((tick) => 1000 * tick.lateness_s);
    const series = [
      { values: ticks.map((tick) => 1000 * tick.latency_s), colour: colours.second },
      { values: latenessMs, colour: colours.accent },
    ];
    const sorted = latenessMs.toSorted((a, b) => a - b);
    showFigures(section.querySelector(".figures"), {
      "late, median": milliseconds(sorted[Math.floor(sorted.length / 2)]),
      "late, worst": milliseconds(sorted.at(-1)),
      skipped: ticks.reduce((sum, tick) => sum + tick.skipped, 0),
    });
    const axes = { xUnit: " s", yUnit: " ms", including: [0] };
    const { pen, x, bottom } = chart(
      section,
      ticks.map((tick) => tick.t_s),
      series,
      axes,
    );
    for (const { t_s } of ticks.filter((tick) => tick.skipped)) {
      stroke(
        pen,
        [
          [x(t_s), 6],
          [x(t_s), bottom],
        ],
        colours.danger,
        1,
      );
    }
  },
};

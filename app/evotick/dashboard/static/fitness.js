// The fitness curve, with a mark where each stage of the search begins.

import { chart, colours, format, label, showFigures, stroke } from "./draw.js";
import { state } from "./state.js";

const LABEL_GAP = 12;

export const fitness = {
  id: "fitness",
  visible: () => state.generations.length > 0,
  draw(section) {
    const { generations } = state;
    const { best, mean, stage } = generations.at(-1);
    showFigures(section.querySelector(".figures"), {
      best: format(best),
      mean: format(mean),
      stage: stage || "–",
    });
    const series = [
      { values: generations.map((point) => point.mean), colour: colours.second },
      { values: generations.map((point) => point.best), colour: colours.accent },
    ];
    markStages(
      chart(
        section,
        generations.map((point) => point.generation),
        series,
        {},
      ),
      generations,
    );
  },
};

function markStages({ pen, x, bottom }, generations) {
  const changes = generations.filter(
    (point, place) => place > 0 && point.stage !== generations[place - 1].stage,
  );
  let labelledUpTo = 0;
  pen.setLineDash([2, 5]);
  for (const { generation, stage } of changes) {
    stroke(
      pen,
      [
        [x(generation), 6],
        [x(generation), bottom],
      ],
      colours.wall,
      1,
    );
    if (x(generation) < labelledUpTo) continue;
    label(pen, stage, x(generation) + 6, 10, "left");
    labelledUpTo = x(generation) + pen.measureText(stage).width + LABEL_GAP;
  }
}

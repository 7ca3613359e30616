// The confusion matrix. Its columns go by the numbers of its rows, so that it fits any screen with its names in view.

import { LINE_HEIGHT, NARROW, drawing, label, labelLines, linked, widest, wrapped } from "../common/charts.js";
import { DATA } from "../common/data.js";
import { counted, svg } from "../common/elements.js";
import { ALPHABET, chart, numberColumn, textColumn } from "../common/figures.js";
import { examplesAddress } from "./examples.js";

const MATRIX_LABELS = 12;

function matrixChart(width, rows) {
  const isNarrow = width < NARROW;
  const names = rows.map((row, at) => `${at + 1}  ${row.name}`);
  const side = Math.min(52, (isNarrow ? width : 0.62 * width) / rows.length);
  const labelRoom = isNarrow ? width : Math.min(widest(names) + 12, width - side * rows.length);
  const left = isNarrow ? 0 : labelRoom;
  let bottom = 36;

  function drawRow(row, at) {
    const lines = wrapped(names[at], labelRoom - 8);
    const top = bottom;
    const textHeight = LINE_HEIGHT * lines.length;
    bottom += isNarrow ? textHeight + 30 : Math.max(26, textHeight + 6);
    const cellTop = isNarrow ? bottom - 26 : top;
    const drawCell = (cell, column) => {
      const box = { x: left + side * column + 1, y: cellTop + 1, width: side - 2, height: bottom - cellTop - 2, rx: 3 };
      const shade = cell.rows ? 0.15 + 0.5 * Math.sqrt(cell.rows / Math.max(cell.rows, row.rows)) : 0.05;
      const text = cell.rows > 999 && side < 40 ? `${Math.round(cell.rows / 1000)}k` : String(cell.rows);
      return linked(
        cell,
        svg("rect", { class: column !== at && cell.rows ? "cell against" : "cell", "fill-opacity": shade, ...box }),
        cell.rows > 0 && label(left + side * (column + 0.5), (cellTop + bottom) / 2 + 4, text, "middle"),
      );
    };
    return svg("g", {}, labelLines(0, top + (isNarrow ? 15 : 17), lines), row.cells.map(drawCell));
  }

  const drawn = rows.map(drawRow);
  return drawing(
    width,
    bottom + 2,
    !isNarrow && label(0, 30, "true label", "start", "soft"),
    label(left, 12, "answer, by the number of its row", "start", "soft"),
    rows.map((_, at) => label(left + side * (at + 0.5), 30, at + 1, "middle")),
    svg("g", { "data-list": "" }, drawn),
  );
}

export function confusionMatrix({ confusions, labels }) {
  const confused = confusions.flatMap((confusion) => [confusion.label, confusion.predicted]);
  const names = [...new Set([...confused, ...labels.map((score) => score.label)])].slice(0, MATRIX_LABELS);
  if (names.length === labels.length) names.sort(ALPHABET.compare);

  function cellOf(score, answer) {
    const truth = score.label;
    const wrong = confusions.find((confusion) => confusion.label === truth && confusion.predicted === answer);
    const rows = truth === answer ? Math.round(score.recall * score.rows) : (wrong?.rows ?? 0);
    const href = rows > 0 && examplesAddress({ truth, answer, outcome: truth === answer ? null : "wrong" });
    return { rows, href, description: `${counted(rows, "row")} of ${truth} got ${answer}` };
  }

  const rows = names.map((name) => {
    const score = labels.find((each) => each.label === name);
    return { name, rows: score.rows, cells: names.map((answer) => cellOf(score, answer)) };
  });
  const part = names.length < labels.length ? `, for the ${names.length} labels of the commonest confusions` : "";
  return chart({
    title: "Confusions",
    about: `How many rows of each true label got each answer${part}.${DATA.multi_label ? " A missed label shows only where a wrong one was given." : ""}`,
    rows,
    columns: [
      textColumn("true label", (row) => row.name),
      ...names.map((name, at) => numberColumn(name, (row) => row.cells[at].rows)),
    ],
    draw: (width) => matrixChart(width, rows),
  });
}

// Tables and charts, each in a card from which it can be saved.
//
// A figure has a `title` that no other in its view has, `rows`, and `columns`. It may have a `heading` to show for the
// title, a sentence `about` it, `notes` that stay on the page, and a `footnote` for its saved picture. At first it
// shows only a `few` rows.

import { cutNote, roundNumber, rowChart } from "./charts.js";
import { firstFew, partNote, shownOf } from "./controls.js";
import { downloads } from "./downloads.js";
import { aside, breakable, card, count, decimals, h, own } from "./elements.js";
import { change, currentParams, plot } from "./router.js";

export const ALPHABET = new Intl.Collator("en", { numeric: true });

/** A column's `value(row)` is saved and sorted by, and `show(row)` is on the page. */
export const textColumn = (name, value, show = (row) => breakable(value(row))) => ({ name, value, show });
export const savedColumn = (name, value) => ({ name, value });

export function numberColumn(name, value, format = count) {
  return { name, value, isNumber: true, show: (row) => (value(row) == null ? "–" : format(value(row))) };
}

function compared(a, b) {
  if (a == null || b == null) return (a != null) - (b != null);
  return typeof a === "number" ? a - b : ALPHABET.compare(a, b);
}

function tableOf({ title, columns, rows, few = 15, isFixed }) {
  const shown = columns.filter((column) => column.show);
  const [, at, direction] = currentParams()[`sort ${title}`]?.match(/^(\d+) (ascending|descending)$/) ?? [];
  const sorter = shown[at];
  const sign = direction === "ascending" ? 1 : -1;
  const sorted = sorter ? rows.toSorted((a, b) => sign * compared(sorter.value(a), sorter.value(b))) : rows;
  const classOf = (column) => column.isNumber && "value";

  function header(column, place) {
    const isAscending = column === sorter ? direction === "descending" : !column.isNumber;
    const onclick = () => change({ [`sort ${title}`]: `${place} ${isAscending ? "ascending" : "descending"}` });
    const name = isFixed ? column.name : h("button", { onclick }, own(column.name));
    return h("th", { scope: "col", class: classOf(column), "aria-sort": column === sorter && direction }, name);
  }

  const line = (row) =>
    h(
      "tr",
      {},
      shown.map((column) => h("td", { class: classOf(column) }, column.show(row))),
    );
  return firstFew(title, sorted, few, (some) =>
    h(
      "div",
      { class: "scroll" },
      h(
        "table",
        {},
        h("thead", {}, h("tr", { "data-list": "" }, shown.map(header))),
        h("tbody", { "data-list": "" }, some.map(line)),
      ),
    ),
  );
}

function figureCard(figure, content) {
  const body = figure.rows.length ? [content(), downloads(figure)] : h("p", { class: "soft" }, "None.");
  return card(figure.heading ?? own(figure.title), figure.notes, figure.about && aside(own(figure.about)), body);
}

export const table = (figure) => figureCard(figure, () => tableOf(figure));

/** The figure's `draw(width)` makes the picture. Its numbers are in a table below that. */
export function chart(figure) {
  function drawNamed(width) {
    const picture = figure.draw(width);
    picture.setAttribute("role", picture.querySelector("a") ? "group" : "img");
    picture.setAttribute("aria-label", figure.title);
    return [picture, cutNote(picture) && aside(cutNote(picture))];
  }
  const values = () => h("details", {}, h("summary", {}, "The numbers"), tableOf({ ...figure, few: 60 }));
  return figureCard(figure, () => [plot(drawNamed), values()]);
}

/**
 * Each row has a `label`, a `value`, and perhaps what is `shown` for the label. `names` are those of the two columns,
 * and a full bar is `most`.
 */
export function bars({ names, format = decimals(2), most, few = 20, ...figure }) {
  const { title, rows } = figure;
  const full = most ?? rows.reduce((largest, row) => Math.max(largest, Math.abs(row.value)), 1e-12);
  const letters = rows.reduce((longest, row) => Math.max(longest, format(row.value).length), 0);
  const bar = (value) => {
    const attributes = { class: value < 0 ? "bar against" : "bar", style: `width:${(100 * Math.abs(value)) / full}%` };
    return [
      h("span", { class: "track" }, h("span", attributes)),
      h("span", { style: `min-width:${letters}ch` }, format(value)),
    ];
  };
  const columns = [
    textColumn(
      names[0],
      (row) => row.label,
      (row) => row.shown ?? breakable(row.label),
    ),
    numberColumn(names[1], (row) => row.value, bar),
  ];
  const shown = shownOf(title, rows, few);
  const draw = (width) => {
    const drawn = shown.map((row) => ({
      label: row.label,
      value: row.value,
      text: format(row.value),
    }));
    return rowChart(width, { rows: drawn, xName: names[1], format: roundNumber, asBars: true });
  };
  const footnote = partNote(shown, rows);
  return table({ ...figure, columns, few, draw, footnote, isFixed: true });
}

// How many rows each theme has, and what has changed since the study that was applied.

import { roundPoints, rowChart } from "../common/charts.js";
import { controlRow } from "../common/controls.js";
import { DATA } from "../common/data.js";
import { aside, count, counted, h, intro, list, percent, total } from "../common/elements.js";
import { bars, chart, numberColumn, savedColumn, table, textColumn } from "../common/figures.js";
import { address, link } from "../common/router.js";
import { nameOf, themeColumns, themeLabel, themeLink, withFate } from "./edits.js";
import { AXES, NO_THEME, THEMES, axisMenus, axisName, axisOf, axisParams, chance } from "./study.js";
import { themeCard } from "./themes.js";

function themeCounts() {
  const themed = DATA.themes.map(({ number, rows }) => ({
    label: themeLabel(number),
    shown: [themeLink(number), withFate("", number)],
    value: rows,
  }));
  const rest = { label: "no theme", shown: link("unthemed", {}, "no theme"), value: DATA.summary.unthemed };
  const rows = [...themed.sort((a, b) => b.value - a.value), ...(rest.value ? [rest] : [])];
  const all = total(rows.map((row) => row.value));
  const format = (value) => `${count(value)} (${percent(value / all)})`;
  return bars({ title: "Rows by their main theme", names: ["theme", "rows"], rows, format });
}

function crossTable(axis) {
  const name = (theme) => (theme === NO_THEME ? "no theme" : nameOf(theme));
  const open = (theme, params, ...children) =>
    theme === NO_THEME ? link("unthemed", params, children) : link("theme", { t: theme, ...params }, children);
  const groupColumn = (text, group) => {
    const value = (theme) => axis.rows[theme][group];
    const show = (theme) => (value(theme) ? open(theme, { ...axisParams(axis), g: group }, count(value(theme))) : "0");
    return { ...numberColumn(text, value), show };
  };
  const rows = [...THEMES.keys(), NO_THEME].sort((a, b) => total(axis.rows[b]) - total(axis.rows[a]));
  return table({
    title: `Rows by theme and ${axisName(axis)}`,
    notes: aside("Choose a count to read its rows."),
    rows: rows.filter((theme) => theme !== NO_THEME || DATA.summary.unthemed),
    columns: [
      savedColumn("theme", (theme) => (theme === NO_THEME ? null : theme)),
      textColumn("name", name, (theme) => (theme === NO_THEME ? open(theme, {}, name(theme)) : themeLink(theme))),
      numberColumn("all", (theme) => total(axis.rows[theme])),
      ...axis.labels.map(groupColumn),
    ],
  });
}

export function countsView(params) {
  const axis = AXES.length > 0 && axisOf({ by: AXES.find((each) => !each.starts)?.column, ...params });
  return [
    intro("How many rows does each theme have?", "Each row counts once, under its main theme."),
    h("div", { class: "stack" }, themeCounts()),
    axis && [controlRow(axisMenus(axis)), crossTable(axis)],
  ];
}

function shiftChart() {
  const rows = DATA.shifts;
  const drawn = rows.slice(0, Math.max(12, rows.filter((shift) => shift.verdict).length)).map((shift) => {
    const text = `${percent(shift.before)} to ${percent(shift.after)}${shift.verdict && `, ${shift.verdict}`}`;
    const name = themeLabel(shift.theme);
    return {
      label: name,
      value: shift.after - shift.before,
      text,
      description: `${name}: ${text}`,
      href: address("theme", { t: shift.theme }),
    };
  });
  return chart({
    title: "How the old themes have changed",
    about: `Each theme's share of the texts that have an old theme, for the ${drawn.length} clearest changes of ${rows.length}. Only those marked “grew” or “shrank” are beyond chance.`,
    rows,
    columns: [
      ...themeColumns((shift) => shift.theme),
      numberColumn("before", (shift) => shift.before, percent),
      numberColumn("now", (shift) => shift.after, percent),
      numberColumn("q", (shift) => shift.q, chance),
      savedColumn("change", (shift) => shift.verdict),
    ],
    draw: (width) =>
      rowChart(width, {
        rows: drawn,
        xName: "change, in percentage points",
        format: roundPoints,
        asBars: true,
      }),
  });
}

export function newView() {
  const fresh = DATA.themes.filter((theme) => theme.new);
  const changed = (verdict) => DATA.shifts.filter((shift) => shift.verdict === verdict).length;
  return [
    intro(
      "What is new?",
      `Against the study that was applied, this collection has ${counted(fresh.length, "new theme")}. `,
      `Of the old ones, ${changed("grew")} grew and ${changed("shrank")} shrank.`,
    ),
    list("grid", fresh.map(themeCard)),
    shiftChart(),
  ];
}

// Which themes are alike: their tree and their map.

import { LINE_HEIGHT, clamp, drawing, hitArea, labelLines, linked, wrapped } from "../common/charts.js";
import { controlRow, menu } from "../common/controls.js";
import { DATA } from "../common/data.js";
import { count, counted, h, intro, svg } from "../common/elements.js";
import { chart, numberColumn, savedColumn, textColumn } from "../common/figures.js";
import { mapChart } from "../common/map.js";
import { address, change, link } from "../common/router.js";
import { editCount, mergeAll, nameOf, openJoins, themeLabel, themeLink, themesLeft, withFate } from "./edits.js";
import { THEMES } from "./study.js";
import { THEME_COLUMNS } from "./themes.js";

/** The root of the tree. A branch has its `halves` and the `step` that joined them, and a leaf its `theme`. */
function grownTree() {
  const branches = new Map([...THEMES.keys()].map((theme) => [theme, { theme, distance: 0 }]));
  DATA.tree.forEach(([kept, other, distance], step) => {
    branches.set(kept, { halves: [branches.get(kept), branches.get(other)], distance, step });
  });
  return branches.get(DATA.tree.at(-1)[0]);
}

/** The first so many `steps` are drawn in colour. */
function treeChart(width, steps) {
  const trunk = grownTree();
  const tips = clamp(0.3 * width, 80, 380);
  const x = (distance) => tips - (tips - 2) * Math.sqrt(distance / (trunk.distance || 1));
  const lines = [];
  const leaves = [];
  let bottom = 0;

  function drawLeaf(theme) {
    const text = withFate(`${themeLabel(theme)} (${count(THEMES.get(theme).rows)})`, theme);
    const textLines = wrapped(text, width - tips - 6);
    const top = bottom;
    bottom += LINE_HEIGHT * textLines.length + 9;
    const target = { href: address("theme", { t: theme }), description: text };
    leaves.push(
      linked(target, hitArea(tips, top, width - tips, bottom - top), labelLines(tips + 6, top + 16, textLines)),
    );
    return top + 12;
  }

  /** It returns the height at which the branch hangs. */
  function drawBranch({ theme, halves, distance, step }) {
    if (!halves) return drawLeaf(theme);
    const [upper, lower] = halves.map(drawBranch);
    const d = `M${x(halves[0].distance)},${upper}H${x(distance)}V${lower}H${x(halves[1].distance)}`;
    lines.push(svg("path", { d, class: step < steps ? "line" : "branch" }));
    return (upper + lower) / 2;
  }

  drawBranch(trunk);
  return drawing(width, bottom, lines, svg("g", { "data-list": "" }, leaves));
}

export function treeView({ leave }) {
  const open = openJoins();
  const now = themesLeft().length;
  const left = clamp(parseInt(leave) || now, 1, now);
  const joins = open.slice(0, now - left);
  const steps = joins.length ? joins.at(-1).step + 1 : 0;
  const options = open.map((_, at) => [now - at, at ? now - at : `All ${now}`]);
  const onclick = () => {
    mergeAll(joins);
    change({ leave: null });
  };
  const merge = h("button", { class: "main on-screen", onclick }, `Merge down to ${counted(left, "theme")}`);
  return [
    intro(
      "The tree of the themes",
      "Choose how many themes to leave, and the branches that would merge are drawn in colour.",
      editCount() && [" Your ", link("edits", {}, `edits${editCount()}`), " are waiting to be saved."],
    ),
    controlRow(menu("leave", "Themes to leave", options, left), steps > 0 && merge),
    chart({
      title: "Themes by their likeness",
      about:
        "The more alike two themes' rows are, the sooner their branches join (Ward's rule). Brackets count the rows." +
        (steps ? ` Merging the coloured branches leaves ${counted(left, "theme")}.` : ""),
      rows: DATA.tree.map(([kept, other, distance], step) => ({ kept, other, distance, left: THEMES.size - step - 1 })),
      columns: [
        textColumn(
          "theme",
          (join) => themeLabel(join.other),
          (join) => themeLink(join.other),
        ),
        textColumn(
          "joins",
          (join) => themeLabel(join.kept),
          (join) => themeLink(join.kept),
        ),
        savedColumn("distance", (join) => join.distance),
        numberColumn("themes left", (join) => join.left),
      ],
      draw: (width) => treeChart(width, steps),
    }),
  ];
}

/** The first two parts of a name, or only the first if they are long. */
function shortName(name) {
  const parts = name.split("/").map((part) => part.trim());
  const two = parts.slice(0, 2).join(" / ");
  return two.length <= 26 ? two : wrapped(parts[0], 170)[0];
}

export function mapView({ t }) {
  const rows = DATA.map
    .map(([number, across, down]) => ({ ...THEMES.get(number), across, down }))
    .sort((a, b) => b.rows - a.rows);
  const points = rows.map((theme) => ({
    ...theme,
    name: shortName(nameOf(theme.number)),
    size: theme.rows,
    href: address("theme", { t: theme.number }),
    description: `${themeLabel(theme.number)}, ${counted(theme.rows, "row")}`,
    isChosen: String(theme.number) === t,
  }));
  return [
    intro("A map of the themes", "Choose one to open it."),
    chart({
      title: "Where the themes lie",
      about: "Themes lie close when their rows are alike; long distances mean little. A larger one has more rows.",
      rows,
      columns: [...THEME_COLUMNS, savedColumn("x", (theme) => theme.across), savedColumn("y", (theme) => theme.down)],
      draw: (width) => mapChart(width, points),
      paperWidth: 1000,
    }),
  ];
}

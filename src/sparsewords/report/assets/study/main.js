// The page of a study.

import { DATA } from "../common/data.js";
import { start } from "../common/router.js";
import { countsView, newView } from "./counts.js";
import { differencesView } from "./differences.js";
import { editCount, editsView } from "./edits.js";
import { mapView, treeView } from "./likeness.js";
import { AXES } from "./study.js";
import { themesView, themeView, unthemedView } from "./themes.js";
import { usageView } from "./usage.js";

start(
  {
    themes: { title: "Themes", render: themesView },
    theme: { under: "themes", render: themeView },
    unthemed: DATA.is_short && { under: "themes", render: unthemedView },
    new: DATA.shifts && { title: "New", render: newView },
    counts: DATA.is_short && { title: "Counts", render: countsView },
    tree: DATA.tree && { title: "Tree", render: treeView },
    map: DATA.map && { title: "Map", render: mapView },
    differences: AXES.length > 0 && { title: "Differences", render: differencesView },
    usage: AXES.length > 0 && { title: "Word usage", render: usageView },
    edits: { title: "Edits", note: editCount, render: editsView },
  },
  "themes",
);

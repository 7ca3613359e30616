// The reader's names and merges. The browser keeps them until they are saved, as a file for `themes edit`.

import { choice, controlRow } from "../common/controls.js";
import { DATA, keep, recall } from "../common/data.js";
import { saveFile } from "../common/downloads.js";
import { card, caution, commandLine, counted, h, intro, numbered, own } from "../common/elements.js";
import { savedColumn, table, textColumn } from "../common/figures.js";
import { link, redraw } from "../common/router.js";
import { spaced } from "../common/search.js";
import { THEMES } from "./study.js";

const DROPPED = -1;
const EDITS_FILE = "edits.json";
// A page of the edited study has other themes, and so starts with no edits.
const EDITS_KEY = `edits ${DATA.edits_header.study} ${DATA.themes.map(({ number, name }) => number + name)}`;

/** `names` has the new names, and `targets` the theme that each merged one was put into, or `DROPPED`. */
const stored = () => recall(EDITS_KEY) ?? { names: {}, targets: {} };
let edits = stored();

/** Another tab may have edits too, so they are read again first. */
function store(update) {
  edits = stored();
  update();
  keep(EDITS_KEY, edits);
}

function edit(update) {
  store(update);
  redraw();
}

const ownerOf = (number) => (number in edits.targets ? ownerOf(edits.targets[number]) : number);
const isLeft = (number) => !(number in edits.targets);
export const themesLeft = () => [...THEMES.keys()].filter(isLeft);
const partsOf = (number) =>
  Object.keys(edits.targets)
    .map(Number)
    .filter((part) => ownerOf(part) === number);
/** The theme whose new name this one goes by: itself, or else one that was merged into it. */
const namerOf = (number) => [number, ...partsOf(number)].find((part) => part in edits.names);

export const nameOf = (number) => edits.names[namerOf(number)] ?? spaced(THEMES.get(number).name);
/** A text about a theme, with what the edits will do to that. */
export const withFate = (text, number) => (fateOf(number) ? `${text} [${fateOf(number)}]` : text);
export const themeLabel = (number) => `${number} ${nameOf(number)}`;
export const themeLink = (number, params = {}) =>
  link("theme", { t: number, ...params }, numbered(number, nameOf(number)));
export const themeColumns = (numberOf, params) => [
  savedColumn("theme", numberOf),
  textColumn(
    "name",
    (row) => nameOf(numberOf(row)),
    (row) => themeLink(numberOf(row), params),
  ),
];

function mergeInto(target, number) {
  if (isLeft(number) && ownerOf(target) !== number) edits.targets[number] = target;
}

/** The joins of the tree that the edits leave open, each with its `step` and the themes that it would merge now. */
export function openJoins() {
  const branches = new Map([...THEMES.keys()].map((theme) => [theme, ownerOf(theme)]));
  const joins = [];
  DATA.tree.forEach((join, step) => {
    const [kept, other] = [branches.get(join[0]), branches.get(join[1])];
    if (kept === DROPPED) branches.set(join[0], other);
    if (kept === DROPPED || other === DROPPED || kept === other) return;
    joins.push({ step, kept, other });
    for (const [branch, owner] of branches) branches.set(branch, owner === other ? kept : owner);
  });
  return joins;
}

export const mergeAll = (joins) => store(() => joins.forEach(({ kept, other }) => mergeInto(kept, other)));

/** What the edits will do to a theme, for a chip beside it. */
export function fateOf(number) {
  if (ownerOf(number) === DROPPED) return "to be dropped";
  if (!isLeft(number)) return `to be merged into ${ownerOf(number)}`;
  return partsOf(number).length > 0 && `takes in ${partsOf(number).join(", ")}`;
}

function faultOfName(name, number) {
  if (/^\p{Nd}+$/u.test(name)) return "A name cannot be just a number.";
  const other = themesLeft().find((each) => each !== number && nameOf(each).toLowerCase() === name.toLowerCase());
  return other === undefined ? "" : `Theme ${other} has that name. To make one theme of the two, merge them.`;
}

export function editForm(number) {
  if (!isLeft(number)) {
    const onclick = () => edit(() => delete edits.targets[number]);
    return h("form", { class: "controls" }, h("button", { type: "button", onclick }, "Keep it after all"));
  }
  const oninput = () => input.setCustomValidity(faultOfName(input.value.trim(), number));
  const input = h("input", { value: nameOf(number), autocomplete: "off", dir: "auto", oninput, onchange: rename });

  // A name is kept as soon as its field is left. To redraw then would swallow the click that left it.
  function rename() {
    const name = input.value.trim();
    if (!input.validity.valid || name === nameOf(number)) return;
    store(() => {
      edits.names[number] = name;
      if (!name || name === spaced(THEMES.get(number).name)) delete edits.names[number];
    });
  }

  function onsubmit(event) {
    event.preventDefault();
    rename();
    redraw();
  }

  // A closed menu changes at every arrow key, so only a button merges.
  let chosen = "";
  const others = themesLeft().filter((other) => other !== number);
  const options = [["", "Choose a theme"], ...others.map((other) => [other, themeLabel(other)])];
  const merge = () => chosen !== "" && edit(() => mergeInto(Number(chosen), number));
  return h(
    "form",
    { class: "controls", onsubmit },
    h("label", {}, "Its name", input),
    h("button", {}, "Rename"),
    others.length > 0 && [
      choice("Merge it into", options, chosen, (value) => (chosen = value)),
      h("button", { type: "button", onclick: merge }, "Merge"),
      h("button", { type: "button", onclick: () => edit(() => mergeInto(DROPPED, number)) }, "Drop it"),
    ],
  );
}

const renamedThemes = () => themesLeft().filter((number) => namerOf(number) !== undefined);

/** Undoing one deletes its `key` from that `kind` of the edits. */
function pendingEdits() {
  const renamed = (number) => ({ number, kind: "names", key: namerOf(number), text: `named “${nameOf(number)}”` });
  const moved = ([key, target]) => {
    const isNameLost = key in edits.names && namerOf(ownerOf(target)) !== Number(key);
    const lost = isNameLost ? `, and loses the name “${edits.names[key]}”` : "";
    const text = target === DROPPED ? "dropped" : `merged into ${themeLabel(target)}${lost}`;
    return { number: Number(key), kind: "targets", key, text };
  };
  return [...renamedThemes().map(renamed), ...Object.entries(edits.targets).map(moved)];
}

export const editCount = () => pendingEdits().length > 0 && ` (${pendingEdits().length})`;

function saveEdits() {
  const file = {
    ...DATA.edits_header,
    names: Object.fromEntries(renamedThemes().map((number) => [number, nameOf(number)])),
    merge: themesLeft()
      .map((number) => [number, ...partsOf(number)])
      .filter((group) => group.length > 1),
    drop: partsOf(DROPPED),
  };
  saveFile(EDITS_FILE, new Blob([JSON.stringify(file, null, 2)], { type: "application/json" }));
}

export function editsView() {
  const rows = pendingEdits();
  if (!rows.length) {
    return intro(
      "No edits yet",
      "Open one of the ",
      link("themes", {}, "themes"),
      " to rename it, merge it into another, or drop it.",
      DATA.tree && [" In the ", link("tree", {}, "tree"), " you can merge many at once."],
      " Then save the edits here.",
    );
  }
  const before = ({ number }) => spaced(THEMES.get(number).name);
  const undo = (row) => {
    const onclick = () => edit(() => delete edits[row.kind][row.key]);
    return [
      own(row.text),
      " ",
      h("button", { onclick, "aria-label": `Undo: theme ${row.number} ${row.text}` }, "Undo"),
    ];
  };
  const columns = [
    savedColumn("theme", (row) => row.number),
    textColumn("name", before, (row) => link("theme", { t: row.number }, numbered(row.number, before(row)))),
    textColumn("edit", (row) => row.text, undo),
  ];
  // Undoing a merge can bring back a name that has been given again since.
  const clash = renamedThemes().find((number) => faultOfName(nameOf(number), number));
  const flags = [DATA.cluster && ["--cluster", DATA.cluster], DATA.named.map((column) => ["--column", column])];
  const undoAll = () => confirm("Undo all the edits?") && edit(() => (edits = { names: {}, targets: {} }));
  return h(
    "div",
    { class: "narrow" },
    intro("Your edits", `They leave ${counted(themesLeft().length, "theme")}. So far, only this browser has them.`),
    h(
      "div",
      { class: "stack" },
      card(
        "Apply them to the study",
        clash !== undefined && caution(`two themes are named “${nameOf(clash)}”; rename one before you save`),
        controlRow(
          h("button", { class: "main", onclick: saveEdits, disabled: clash !== undefined }, `Save ${EDITS_FILE}`),
          h("button", { onclick: undoAll }, "Undo all"),
        ),
        h(
          "p",
          {},
          "Then run these, with your study's file for STUDY. The new page has the merged themes' own tests, and gives a dropped theme's rows to their next best.",
        ),
        commandLine("themes", "edit", "STUDY", "--edits", EDITS_FILE, "-o", "edited.safetensors"),
        commandLine("report", "edited.safetensors", flags),
      ),
      table({ title: "Edits", rows, columns, few: 100, isFixed: true }),
    ),
  );
}

// The reader's names and merges. The browser keeps them until they are saved, as a file for `themes edit`.

import { choice, controlRow } from "../common/controls.js";
import { DATA, keep, recall } from "../common/data.js";
import { saveFile } from "../common/downloads.js";
import { card, commandLine, counted, h, intro, numbered, own } from "../common/elements.js";
import { savedColumn, table, textColumn } from "../common/figures.js";
import { link, redraw } from "../common/router.js";
import { THEMES, spaced } from "./study.js";

const DROPPED = -1;
const EDITS_FILE = "edits.json";
// A page of the edited study has other themes, and so starts with no edits.
const EDITS_KEY = `edits ${DATA.edits_header.study} ${DATA.themes.map(({ number, name }) => number + name)}`;

/** `names` has the new names, and `owners` the theme that each merged one goes into, or `DROPPED`. */
const stored = () => recall(EDITS_KEY) ?? { names: {}, owners: {} };
let edits = stored();

/** Another tab may have edits too, so they are read again first. */
function edit(update) {
  edits = stored();
  update();
  keep(EDITS_KEY, edits);
  redraw();
}

const ownerOf = (number) => edits.owners[number] ?? number;
const isLeft = (number) => ownerOf(number) === number;
const themesLeft = () => [...THEMES.keys()].filter(isLeft);
const partsOf = (number) => [...THEMES.keys()].filter((part) => part !== number && ownerOf(part) === number);

export const nameOf = (number) => edits.names[number] ?? spaced(THEMES.get(number).name);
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

/** A theme takes along all that were merged into it. */
function mergeInto(owner, number) {
  for (const part of [number, ...partsOf(number)]) edits.owners[part] = owner;
}

/** Each of the `joins` starts with the theme that stays, and the one that goes into it. */
export function mergeAll(joins) {
  edit(() => {
    for (const join of joins) {
      const [kept, other] = join.slice(0, 2).map(ownerOf);
      if (kept !== other && kept !== DROPPED && other !== DROPPED) mergeInto(kept, other);
    }
  });
}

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
  const oninput = () => input.setCustomValidity(faultOfName(input.value.trim(), number));
  const input = h("input", { value: nameOf(number), autocomplete: "off", dir: "auto", oninput });

  function rename(event) {
    event.preventDefault();
    const name = input.value.trim();
    edit(() => {
      edits.names[number] = name;
      if (!name || name === spaced(THEMES.get(number).name)) delete edits.names[number];
    });
  }

  // A closed menu changes at every arrow key, so only a button merges.
  let chosen = ownerOf(number);
  const merge = () => edit(() => (chosen === number ? delete edits.owners[number] : mergeInto(chosen, number)));
  const others = themesLeft().filter((other) => other !== number);
  const options = [
    [number, "None: keep it apart"],
    ...others.map((other) => [other, themeLabel(other)]),
    ...(others.length ? [[DROPPED, "None: drop it"]] : []),
  ];
  return h(
    "form",
    { class: "controls", onsubmit: rename },
    isLeft(number) && [h("label", {}, "Its name", input), h("button", {}, "Rename")],
    choice("Merge it into", options, chosen, (value) => (chosen = Number(value))),
    h("button", { type: "button", onclick: merge }, "Merge"),
  );
}

/** The name of a theme that goes into another would replace that one's, so it is left out. */
const newNames = () => Object.entries(edits.names).filter(([number]) => isLeft(Number(number)));

function pendingEdits() {
  const renamed = newNames().map(([number, name]) => ({
    number: Number(number),
    kind: "names",
    text: `named “${name}”`,
  }));
  const moved = Object.entries(edits.owners).map(([number, owner]) => {
    const text = owner === DROPPED ? "dropped" : `merged into ${themeLabel(owner)}`;
    return { number: Number(number), kind: "owners", text };
  });
  return [...renamed, ...moved];
}

export const editCount = () => pendingEdits().length > 0 && ` (${pendingEdits().length})`;

function saveEdits() {
  const file = {
    ...DATA.edits_header,
    names: Object.fromEntries(newNames()),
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
    const onclick = () => edit(() => delete edits[row.kind][row.number]);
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
  const undoAll = () => confirm("Undo all the edits?") && edit(() => (edits = { names: {}, owners: {} }));
  return h(
    "div",
    { class: "narrow" },
    intro("Your edits", `They leave ${counted(themesLeft().length, "theme")}. So far, only this browser has them.`),
    h(
      "div",
      { class: "stack" },
      card(
        "Apply them to the study",
        controlRow(
          h("button", { class: "main", onclick: saveEdits }, `Save ${EDITS_FILE}`),
          h("button", { onclick: undoAll }, "Undo all"),
        ),
        h(
          "p",
          {},
          "Then run these, with your study's file for STUDY. The new page has the merged themes' own counts and tests.",
        ),
        commandLine("themes", "edit", "STUDY", "--edits", EDITS_FILE, "-o", "edited.safetensors"),
        commandLine("report", "edited.safetensors"),
      ),
      table({ title: "Edits", rows, columns, few: 100, isFixed: true }),
    ),
  );
}

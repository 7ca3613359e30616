// Fields, menus and buttons, whose values live in the address.

import { count, h } from "./elements.js";
import { change, currentParams, put, record } from "./router.js";

const SHOWN_AT_A_TIME = 500;

const cleared = (names) => Object.fromEntries(names.map((name) => [name, null]));
/** A long list that was opened in full is short again for another search. */
const openedLists = () => Object.keys(currentParams()).filter((name) => name.startsWith("show "));

/** `resets` names the parts of the address that lose their meaning with a new value. */
export function field(name, label, resets = []) {
  const oninput = ({ target }) => {
    target.setAttribute("value", target.value);
    record({ ...cleared([...resets, ...openedLists()]), [name]: target.value });
  };
  const plainTyping = { autocomplete: "off", autocapitalize: "off", spellcheck: "false" };
  const input = h("input", { type: "search", name, value: currentParams()[name] ?? "", oninput, ...plainTyping });
  return h("label", {}, label, input);
}

/** `options` are [value, text] pairs. */
export function choice(label, options, chosen, onchange) {
  const option = ([value, text]) => h("option", { value, selected: String(value) === String(chosen) }, text);
  const select = h("select", { onchange: ({ target }) => onchange(target.value) }, options.map(option));
  return h("label", {}, label, select);
}

export function menu(name, label, options, chosen = currentParams()[name], resets = []) {
  const choose = (value) => change({ ...cleared([...resets, ...openedLists()]), [name]: value });
  return options.length > 1 && choice(label, options, chosen, choose);
}

export const controlRow = (...controls) => h("div", { class: "controls" }, controls);

/** Controls with a field among them. `results(params)` is drawn again at each key, while the field stays. */
export function live(controls, results) {
  const output = h("div", {}, h("div", {}, results(currentParams())));
  const oninput = ({ target }) => {
    if (!target.matches("input")) return;
    put(output, results(currentParams()));
    document.getElementById("status").textContent = output.querySelector(".lead, h2")?.textContent ?? "";
  };
  return [h("div", { class: "controls", role: "search", oninput }, controls), output];
}

export const shownOf = (name, items, few) => items.slice(0, Number(currentParams()[`show ${name}`]) || few);

export const partNote = (shown, items) =>
  shown.length < items.length ? `These are the first ${count(shown.length)} of ${count(items.length)}.` : "";

/** `draw(items)` for the first few, with a button for more. */
export function firstFew(name, items, few, draw) {
  const shown = shownOf(name, items, few);
  const next = Math.min(items.length, shown.length + SHOWN_AT_A_TIME);
  const label = next < items.length ? `Show ${count(next)} of ${count(items.length)}` : `Show all ${count(next)}`;
  const more = h(
    "div",
    { class: "more" },
    h("button", { class: "on-screen", onclick: () => change({ [`show ${name}`]: next }) }, label),
    h("span", { class: "on-paper soft small" }, partNote(shown, items)),
  );
  return [draw(shown), shown.length < items.length && more];
}

// Building the page. Strings always become text nodes, so nothing in the data can be markup.

const DATA = JSON.parse(document.getElementById("data").textContent);
const views = new Map(); // name -> {title, render(params), under}; the first is the home view

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

const h = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function address(view, params = {}) {
  const given = Object.entries(params).filter(([, value]) => value !== "" && value != null);
  return "#" + new URLSearchParams([["view", view], ...given]);
}

const link = (view, params, ...children) => h("a", { href: address(view, params) }, children);
const own = (text) => h("bdi", {}, text); // keeps right-to-left words from reordering their neighbours
const count = (number) => number.toLocaleString("en");
const percent = (share) => (100 * share).toFixed(1) + "%";
const intro = (title, ...lead) => [h("h1", {}, title), h("p", { class: "lead" }, lead)];
const card = (title, ...children) => h("section", { class: "card" }, title && h("h2", {}, title), children);
const strength = (share, most) => `--strength:${Math.round(most * Math.min(1, Math.abs(share)))}%`;

function figures(pairs) {
  const figure = ([label, value]) => h("div", { class: "card" }, h("b", {}, value), h("span", { class: "soft" }, label));
  return h("div", { class: "figures" }, pairs.map(figure));
}

/** A table of [label, value] rows, with bars in proportion. */
function bars(rows, digits = 2, most = Math.max(...rows.map(([, value]) => Math.abs(value)))) {
  if (!rows.length) return h("p", { class: "soft" }, "None.");
  const row = ([label, value]) =>
    h("tr", {},
      h("td", {}, label),
      h("td", { class: "track" }, h("div", { class: value < 0 ? "bar against" : "bar", style: `width:${(100 * Math.abs(value)) / (most || 1)}%` })),
      h("td", { class: "value soft" }, value.toFixed(digits)));
  return h("table", { class: "bars" }, rows.map(row));
}

const currentParams = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** `draw(items)` for the first few, with a button for all. The address keeps that choice, for Back and reloading. */
function firstOrAll(items, few, draw) {
  if (items.length <= few || currentParams().all) return draw(items);
  const showAll = () => {
    history.replaceState(null, "", "#" + new URLSearchParams({ ...currentParams(), all: 1 }));
    holder.replaceChildren(draw(items));
    holder.firstChild.children[few].querySelector("a")?.focus();
  };
  const holder = h("div", {}, draw(items.slice(0, few)), h("button", { onclick: showAll }, `Show all ${count(items.length)}`));
  return holder;
}

function settings(training) {
  const simple = Object.entries(training).filter(([, value]) => value !== null && typeof value !== "object");
  const shown = (value) => (typeof value === "number" && !Number.isInteger(value) ? +value.toPrecision(4) : value);
  const row = ([name, value]) => h("tr", {}, h("th", { scope: "row" }, name.replaceAll("_", " ")), h("td", { class: "value" }, String(shown(value))));
  return card("Settings", simple.length ? h("table", { class: "ruled" }, simple.map(row)) : "This file does not record how it was trained.");
}

/** Controls whose values live in the address. `results(values)` is drawn again as they change. */
function live(view, controls, results) {
  const output = h("div", { "aria-live": "polite" });
  const values = () => Object.fromEntries(controls.map((control) => [control.name, control.value]));
  const draw = () => output.replaceChildren(h("div", {}, results(values())));
  const oninput = () => {
    history.replaceState(null, "", address(view, values()));
    draw();
  };
  draw();
  return [h("div", { class: "controls", role: "search", oninput }, controls), output];
}

const field = (name, params, label) =>
  h("input", { type: "search", name, value: params[name] ?? "", placeholder: label, "aria-label": label, autocomplete: "off", autocapitalize: "off", spellcheck: "false" });

const menu = (name, params, label, options) =>
  h("select", { name, "aria-label": label }, options.map(([value, text]) => h("option", { value, selected: params[name] === value }, text)));

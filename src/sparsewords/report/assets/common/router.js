// The address names the view and holds its state, so links, reloading and the back button all work.
//
// A view is drawn whole and at once, charts included. The page can therefore put its reader back in place by itself,
// and need not race the browser for it.

import { TITLE, keep, recall } from "./data.js";
import { h } from "./elements.js";
import { controlsIn, makeTabStops } from "./keyboard.js";

const NARROWEST = 220;

const root = document.documentElement;
const main = document.querySelector("main");
const plots = new WeakMap();
let views;
let state; // This is what the address says.
let entry; // This names the entry of the browser's history that is shown.
let lastUsed; // Safari does not focus a link that is clicked.

const paramsOf = (hash) => Object.fromEntries(new URLSearchParams(hash.slice(1)));
export const currentParams = () => state;

export function address(view, params = {}) {
  const given = Object.entries({ ...params, view }).filter(([, value]) => value !== "" && value != null);
  return `#${new URLSearchParams({ view, ...Object.fromEntries(given) })}`;
}

export const link = (view, params, ...children) => h("a", { href: address(view, params) }, children);

/** A place for the chart that `draw(width)` makes. It is drawn at its true size, so its text never shrinks. */
export function plot(draw) {
  const holder = h("div", { class: "plot" });
  plots.set(holder, draw);
  return holder;
}

function currentView() {
  const { view } = currentParams();
  return views.has(view) ? view : views.keys().next().value;
}

/** Put new children into a part of the page. */
export function put(holder, children) {
  holder.replaceChildren(h("div", {}, children));
  const places = [...holder.querySelectorAll(".plot")];
  const widths = places.map((place) => Math.max(NARROWEST, place.clientWidth));
  places.forEach((place, at) => place.append(h("div", {}, plots.get(place)(widths[at]))));
  makeTabStops(holder);
  const typed = [...main.querySelectorAll("input[type=search]")].map((input) => input.value.trim());
  const heading = main.querySelector("h1").textContent;
  document.title = [...typed, heading, TITLE].filter(Boolean).join(" · ");
}

function show() {
  const name = currentView();
  const current = views.get(name).under ?? name;
  const tab = ([key, { title, note }]) =>
    h("a", { href: address(key), "aria-current": key === current && "page" }, title, note?.());
  document.querySelector("nav").replaceChildren(...[...views].filter(([, view]) => view.title).map(tab));
  put(main, views.get(name).render(currentParams()));
}

function currentPlace() {
  const open = [...main.querySelectorAll("details")].map((details) => details.open);
  // A link that serves only the mouse stands for the one with its address.
  const twin = lastUsed?.matches("a[aria-hidden]") && lastUsed.getAttribute("href");
  const focus = controlsIn(document.body).findIndex((each) => each === lastUsed || each.getAttribute("href") === twin);
  return { scroll: scrollY, focus, open };
}

function returnTo({ scroll, focus, open }) {
  main.querySelectorAll("details").forEach((details, at) => (details.open = open[at]));
  (controlsIn(document.body)[focus] ?? main).focus({ preventScroll: true });
  scrollTo(0, scroll);
}

/** Bring up what a view marks as the thing that was asked for. On a phone, that may lie far down. */
export function goToAnswer() {
  const answer = main.querySelector("[data-focus]");
  if (!answer) return;
  answer.focus({ preventScroll: true });
  const box = answer.getBoundingClientRect();
  const wanted = answer.matches("h2") ? 16 : innerHeight / 2;
  if (box.top < 0 || box.bottom > 0.85 * innerHeight) scrollBy(0, box.top - wanted);
}

function leave() {
  if (entry) keep(entry, currentPlace(), "sessionStorage");
}

function arrive() {
  const isFirst = !entry;
  leave();
  entry = history.state?.entry ?? `place ${Math.random()}`;
  state = paramsOf(location.hash);
  if (!history.state) history.replaceState({ entry }, "");
  show();
  const place = recall(entry, "sessionStorage");
  if (place) return returnTo(place);
  scrollTo(0, 0);
  if (!isFirst) main.focus({ preventScroll: true });
  goToAnswer();
}

function go(href) {
  history.pushState({ entry: `place ${Math.random()}` }, "", href);
  arrive();
}

/** Draw the view again, and leave its reader where they are. */
export function redraw() {
  const place = currentPlace();
  show();
  returnTo(place);
}

/** Change some of the view's state, with no new entry in the history. */
export function record(changes) {
  const hash = address(currentView(), { ...state, ...changes });
  state = paramsOf(hash);
  try {
    history.replaceState({ entry }, "", hash);
  } catch {
    // Safari refuses the changes of a key that is held down. The next change will put the address right.
  }
}

export function change(changes) {
  record(changes);
  redraw();
}

function followLink(event) {
  lastUsed = event.target.closest("a, button, summary") ?? lastUsed;
  const href = event.target.closest("a[href^='#']")?.getAttribute("href");
  if (!href || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  go(href);
}

function searchOnSlash(event, searchView) {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("input")) return;
  event.preventDefault();
  if (!main.querySelector("input[type=search]")) go(address(searchView));
  const input = main.querySelector("input[type=search]");
  input.focus();
  input.select();
}

function switchTheme() {
  const isDark = root.dataset.theme
    ? root.dataset.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = isDark ? "light" : "dark";
  keep("theme", root.dataset.theme);
}

function redrawAtOtherWidths() {
  let width = root.clientWidth;
  addEventListener("resize", () => {
    if (root.clientWidth !== width) redraw();
    width = root.clientWidth;
  });
  let place;
  addEventListener("beforeprint", () => {
    place = currentPlace();
    root.classList.add("printing");
    redraw();
  });
  addEventListener("afterprint", () => {
    root.classList.remove("printing");
    show();
    returnTo(place);
  });
}

/**
 * `all` has each view under its name, the home view first. A view has `render(params)`, and either the `title` of its
 * tab or the name of the view that it lies `under`. The key "/" leads to `searchView`.
 */
export function start(all, searchView) {
  views = new Map(Object.entries(all).filter(([, view]) => view));
  history.scrollRestoration = "manual";
  if (recall("theme")) root.dataset.theme = recall("theme");
  addEventListener("popstate", arrive);
  addEventListener("pagehide", leave);
  document.addEventListener("click", followLink, { capture: true });
  document.addEventListener("focusin", ({ target }) => (lastUsed = target));
  document.addEventListener("keydown", (event) => searchOnSlash(event, searchView));
  document.getElementById("theme").addEventListener("click", switchTheme);
  document.getElementById("skip").addEventListener("click", () => main.focus());
  redrawAtOtherWidths();
  arrive();
}

// A list, a table or a chart is one stop for the Tab key, however many links it has. The arrow keys move within it.

const CONTROLS = "a[href]:not([aria-hidden]), button:not(:disabled), input, select, summary";
const OUTER_LIST = "[data-list]:not([data-list] *)";
const FOLDED_AWAY = "details:not([open]) > :not(summary)";

export const controlsIn = (element) => [...element.querySelectorAll(CONTROLS)];

function stopAt(container, stop) {
  for (const control of controlsIn(container)) control.setAttribute("tabindex", control === stop ? 0 : -1);
}

export function makeTabStops(element) {
  for (const container of element.querySelectorAll(OUTER_LIST)) stopAt(container, container.querySelector(CONTROLS));
}

/** Left and right go through every control. Up and down go to the first of another row, or of another card. */
function destination(container, from, key) {
  const controls = controlsIn(container).filter((control) => !control.closest(FOLDED_AWAY));
  const at = controls.indexOf(from);
  const rowOf = (control) => [...container.children].find((row) => row.contains(control));
  const row = rowOf(from);
  const isOutside = (control) => !row.contains(control);
  const above = rowOf(controls.slice(0, at).findLast(isOutside));
  return {
    ArrowLeft: controls[at - 1] ?? from,
    ArrowRight: controls[at + 1] ?? from,
    ArrowUp: controls.find((control) => above?.contains(control)) ?? from,
    ArrowDown: controls.slice(at).find(isOutside) ?? from,
    Home: controls[0],
    End: controls.at(-1),
  }[key];
}

document.addEventListener("focusin", ({ target }) => {
  const container = target.closest(OUTER_LIST);
  if (container && target.matches(CONTROLS)) stopAt(container, target);
});

document.addEventListener("keydown", (event) => {
  const container = event.target.closest(OUTER_LIST);
  if (!container || event.altKey || event.ctrlKey || event.metaKey) return;
  const next = destination(container, event.target, event.key);
  if (!next) return;
  event.preventDefault();
  next.focus();
});

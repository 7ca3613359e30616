// The address names the view and holds its state, so links, reloading and the back button all work.

const main = document.querySelector("main");

function show() {
  const params = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  const name = views.has(params.view) ? params.view : views.keys().next().value;
  const current = views.get(name).under ?? name;
  const tabs = [...views].filter(([, view]) => view.title);
  document.querySelector("nav").replaceChildren(
    ...tabs.map(([key, view]) => h("a", { href: address(key), "aria-current": key === current && "page" }, view.title)));
  main.replaceChildren(h("div", {}, views.get(name).render(params)));
}

addEventListener("hashchange", () => {
  show();
  scrollTo(0, 0);
  (main.querySelector("[data-focus]") ?? main).focus({ preventScroll: true });
  main.querySelector("h2[data-focus]")?.scrollIntoView({ block: "nearest" }); // On a phone, passages lie below the charts.
});

addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("input, select")) return;
  event.preventDefault();
  if (!main.querySelector("input")) {
    history.pushState(null, "", address(["word", "examples", "themes"].find((name) => views.has(name))));
    show();
  }
  main.querySelector("input").select();
});

document.getElementById("theme").addEventListener("click", () => {
  const root = document.documentElement;
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
});

show();

// The address names the view and holds its state, so links, reloading and the back button all work.

const main = document.querySelector("main");

function show() {
  const params = currentParams();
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
  // On a phone, what was asked for lies below the list that it was chosen from.
  const answer = main.querySelector("h2[data-focus]");
  if (answer?.getBoundingClientRect().top > innerHeight / 2) answer.scrollIntoView();
});

addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("input, select")) return;
  event.preventDefault();
  if (!main.querySelector("input")) {
    history.pushState(null, "", address(["word", DATA.examples?.length ? "examples" : "labels", "themes"].find((name) => views.has(name))));
    show();
  }
  main.querySelector("input").select();
});

const THEME_KEY = "sparsewords-theme";
const root = document.documentElement;

/** A browser may forbid storage, and the choice then lasts only while the page is open. */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const followSystem = () => (root.dataset.theme = withStorage((kept) => kept.getItem(THEME_KEY)) ?? (systemIsDark.matches ? "dark" : "light"));
systemIsDark.addEventListener("change", followSystem);

document.getElementById("theme").addEventListener("click", () => {
  root.dataset.theme = root.dataset.theme === "dark" ? "light" : "dark";
  withStorage((kept) => kept.setItem(THEME_KEY, root.dataset.theme));
});

followSystem();
show();

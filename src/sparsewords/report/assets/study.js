// A study's data, and its passages with their words marked.

const THEMES = new Map(DATA.themes.map((theme) => [theme.number, theme]));
const CHARTS = new Map(DATA.charts.map((chart) => [chart.column, chart]));
const LIMITS = DATA.limits;
const FORMS = new Map(DATA.forms);

const unpacked = (async () => {
  const bytes = Uint8Array.from(atob(DATA.packed), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
})();

/** A place for what `draw(contents)` makes of the packed data, once that is unpacked. */
function whenUnpacked(draw) {
  const place = h("div", { "aria-busy": "true" }, h("p", { class: "soft" }, "Unpacking…"));
  unpacked.then((contents) => {
    place.replaceChildren(h("div", {}, draw(contents)));
    place.removeAttribute("aria-busy");
  });
  return place;
}

const spaced = (word) => word.replaceAll("_", " ");
const plainWord = (text) => text.trim().toLowerCase().normalize("NFC").replaceAll("’", "'").replace(/\s+/g, "_");
const unspaced = (word) => word.replaceAll("_", ""); // Chinese or Thai is typed with nothing between its words
const typedWord = (text) => unspaced(FORMS.get(plainWord(text)) ?? plainWord(text));
const sharePercent = (share) => (100 * share).toFixed(share < 0.1 ? 2 : 1) + "%";
const chance = (value) => (value < 0.0001 ? "< 0.0001" : `= ${value.toFixed(value < 0.01 ? 4 : 3)}`);
const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const breakable = (name) => name.split(/(?<=\/)/).map((part) => [part, h("wbr", {})]);
const themeName = (theme) => [h("span", { class: "number" }, theme.number), own(breakable(spaced(theme.name)))];
const themeLink = (number, params = {}) => link("theme", { t: number, ...params }, themeName(THEMES.get(number)));

/** `marks` are [start, end, weight], in code points. */
function markedText(text, marks) {
  const characters = [...text];
  const part = (start, end) => characters.slice(start, end).join("");
  const pieces = [];
  let done = 0;
  for (const [start, end, weight] of marks) {
    if (start < done) continue;
    pieces.push(part(done, start), h("mark", { style: strength(0.3 + weight, 40) }, part(start, end)));
    done = end;
  }
  return [pieces, part(done)];
}

const sourceLine = (contents, number) =>
  contents.documents[number].map((part, at) => [at ? " · " : "", own(part)]);

/** The best passages of a theme: in the whole collection, or in one group of a chart. */
function passageList(theme, chart, group) {
  return whenUnpacked((contents) => {
    const entries = contents.points[chart ? `${theme.number} ${group} ${chart.column}` : theme.number] ?? [];
    if (!entries.length) {
      const isAbsent = !(chart ? chart.themes[theme.number].points[group][0] : theme.share);
      const message = isAbsent ? "No passage here has this theme." : "The page had no room for these. The command “themes passages” shows them.";
      return h("p", { class: "soft" }, message);
    }
    const passage = ([text, number, share, marks]) =>
      h("article", { class: "card passage" },
        h("div", { class: "soft small" }, h("b", {}, `${Math.round(100 * share)}% of this passage`), " · ", sourceLine(contents, number)),
        h("p", { class: "text", dir: "auto" }, markedText(contents.texts[text], marks)));
    return h("div", { class: "stack" }, entries.map(passage));
  });
}

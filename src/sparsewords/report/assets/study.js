// A study's data, and its passages with their words marked.

const THEMES = new Map(DATA.themes.map((theme) => [theme.number, theme]));
const CHARTS = new Map(DATA.charts.map((chart) => [chart.column, chart]));
const LIMITS = DATA.limits;
const LONGEST_PHRASE = 4;
const WORD = /[\p{L}\p{M}\p{N}]+(?:['’_][\p{L}\p{M}\p{N}]+)*/gu;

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
const sharePercent = (share) => (100 * share).toFixed(share < 0.1 ? 2 : 1) + "%";
const chance = (value) => (value < 0.0001 ? "< 0.0001" : `= ${value.toFixed(value < 0.01 ? 4 : 3)}`);
const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const breakable = (name) => name.split(/(?<=\/)/).map((part) => [part, h("wbr", {})]);
const themeName = (theme) => [h("span", { class: "number" }, theme.number), own(breakable(spaced(theme.name)))];
const themeLink = (number, params = {}) => link("theme", { t: number, ...params }, themeName(THEMES.get(number)));

/** The words and phrases of a text that have some worth, as {start, end, value}. The longest phrase wins. */
function earningWords(text, worth) {
  const words = [...text.matchAll(WORD)];
  const found = [];
  for (let at = 0; at < words.length; at++) {
    for (let size = Math.min(LONGEST_PHRASE, words.length - at); size > 0; size--) {
      const last = words[at + size - 1];
      const start = words[at].index;
      const end = last.index + last[0].length;
      const value = worth.get(plainWord(text.slice(start, end).replaceAll("-", " ")));
      if (!value) continue;
      found.push({ start, end, value });
      at += size - 1;
      break;
    }
  }
  return found;
}

function markedText(text, worth) {
  const words = earningWords(text, worth);
  const best = Math.max(...words.map((word) => word.value));
  const pieces = [];
  let done = 0;
  for (const { start, end, value } of words.filter((word) => word.value >= LIMITS.marked * best)) {
    pieces.push(text.slice(done, start), h("mark", { style: strength(0.3 + value / best, 40) }, text.slice(start, end)));
    done = end;
  }
  return [pieces, text.slice(done)];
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
    const worth = new Map(contents.worth[theme.number]);
    const passage = ([text, number, share]) =>
      h("article", { class: "card passage" },
        h("div", { class: "soft small" }, h("b", {}, `${Math.round(100 * share)}% of this passage`), " · ", sourceLine(contents, number)),
        h("p", { class: "text", dir: "auto" }, markedText(contents.texts[text], worth)));
    return h("div", { class: "stack" }, entries.map(passage));
  });
}

// Building the page. Strings always become text nodes, so nothing in the data can be markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child != null && child !== false) element.append(child);
  }
  return element;
}

export const h = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** A user's text. Right-to-left words in it do not reorder their neighbours. */
export const own = (text) => h("bdi", {}, text);
const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/;

/** The same for the `names` within a sentence, which stays a string. */
export function isolated(text, names) {
  const turned = names.filter((name) => RIGHT_TO_LEFT.test(name)).sort((a, b) => b.length - a.length);
  if (!turned.length) return text;
  return text.replace(new RegExp(turned.map(asPattern).join("|"), "g"), "\u2068$&\u2069");
}

/** A regular expression for just this text. */
export const asPattern = (text) => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");

/** A user's name for something, whose line may break after a slash or an underscore. */
export const breakable = (name) => own(name.split(/(?<=[/_])/).map((part) => [part, h("wbr")]));
export const numbered = (number, name) => [h("span", { class: "number" }, number), " ", breakable(name)];
export const joined = (items, separator) => items.map((item, at) => [at > 0 && separator, item]);

export const count = (number) => number.toLocaleString("en");
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const percent = (share) => `${(100 * share).toFixed(1)}%`;
export const decimals = (digits) => (number) => number.toFixed(digits).replace("-", "−");
export const total = (numbers) => numbers.reduce((sum, number) => sum + number, 0);
/** One of the library's messages, as a sentence. */
export const sentence = (message) => `${message[0].toUpperCase()}${message.slice(1)}.`;

export const lead = (...children) => h("p", { class: "lead" }, children);
export const aside = (...children) => h("p", { class: "soft small" }, children);
export const intro = (title, ...children) => [h("h1", {}, title), lead(children)];
export const card = (title, ...children) => h("section", { class: "card" }, title && h("h2", {}, title), children);

/** The router brings its reader to the heading of this card, as the thing that was asked for. */
export function asAnswer(section) {
  section.firstChild.tabIndex = -1;
  section.firstChild.toggleAttribute("data-focus", true);
  return section;
}

export const caution = (message) => Boolean(message) && h("p", { class: "caution small" }, own(sentence(message)));
/** A style that shades a mark or a chip: at a `share` of 1, by `most` percent. */
export const strength = (share, most) => `--strength:${Math.round(most * Math.min(1, Math.abs(share)))}%`;

/** A container that is one stop for the Tab key. The arrow keys move within it. */
export const list = (classes, ...children) => h("div", { class: classes, "data-list": "" }, children);

/** Each of the `chips` has its `text`, and may have an `href`, and a `weight` from −1 to 1. */
export function chipList(chips) {
  const chip = ({ text, href, weight }) => {
    const attributes = { href, class: weight < 0 ? "chip against" : "chip", style: weight && strength(weight, 34) };
    return h(href ? "a" : "span", attributes, own(text));
  };
  return list("chips", chips.map(chip));
}

/** Headline figures, from [label, value] pairs. */
export function tiles(pairs) {
  const tile = ([label, value]) => h("div", { class: "card" }, h("b", {}, value), h("span", { class: "soft" }, label));
  return h("div", { class: "tiles" }, pairs.filter(Boolean).map(tile));
}

/** A command to copy. Its words are quoted for the shell, since they may hold a user's text. */
export function commandLine(...words) {
  const quoted = (word) => (/^[\p{L}\p{N}_./=-]+$/u.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
  return h("code", {}, ["sparsewords", ...words.flat(Infinity).filter(Boolean).map(quoted)].join(" "));
}

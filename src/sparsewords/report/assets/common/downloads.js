// Saving a figure as SVG, PNG or CSV. A saved chart is drawn anew: light, at a fixed width, and under its title.

import { LINE_HEIGHT, cutNote, drawing, label, labelLines, wrapped } from "./charts.js";
import { TITLE } from "./data.js";
import { h, list, svg } from "./elements.js";

const PAPER_WIDTH = 640;
const PAPER_MARGIN = 16;
const PNG_SCALE = 3;
const MOST_PIXELS = 16e6; // A phone refuses a larger canvas.
const COPIED_STYLES = ["fill", "fill-opacity", "stroke", "stroke-width", "stroke-opacity", "stroke-dasharray"];
const TEXT_STYLES = ["font-family", "font-size", "font-weight"];

export function saveFile(name, blob) {
  const url = URL.createObjectURL(blob);
  h("a", { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}

function fileName(title, ending) {
  const words = `${TITLE.replace(/\.\w+$/, "")} ${title}`.match(/[\p{L}\p{M}\p{N}]+/gu) ?? ["figure"];
  return `${[...words.join("-")].slice(0, 70).join("")}.${ending}`;
}

/** An apostrophe in front keeps a spreadsheet from running text as a formula. */
function csvCell(value) {
  if (typeof value === "number") return String(Number.isInteger(value) ? value : Number(value.toPrecision(6)));
  const text = value ?? "";
  const isRisky = /^([\t\r]|\s*[=+\-@＝＋－＠])/.test(text) && !/^[-+]?\d+(\.\d+)?%?$/.test(text);
  const safe = isRisky ? `'${text}` : text;
  return /[",;\t\r\n]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

function asCsv({ columns, rows }) {
  const table = [columns.map(({ name }) => name), ...rows.map((row) => columns.map(({ value }) => value(row)))];
  const lines = table.map((cells) => `${cells.map(csvCell).join(",")}\r\n`);
  return new Blob(["\ufeff", ...lines], { type: "text/csv" }); // Without the mark, Excel assumes a legacy encoding.
}

/** Write the style sheet's values into the elements, and take out what serves only the page. */
function makeStandalone(picture) {
  const holder = document.body.appendChild(h("div", { class: "saving" }, picture));
  for (const part of picture.querySelectorAll("title, .target, .crowded, [aria-hidden]")) part.remove();
  for (const anchor of picture.querySelectorAll("a")) anchor.replaceWith(...anchor.children);
  for (const part of picture.querySelectorAll(":not(g)")) {
    const style = getComputedStyle(part);
    const names = part.matches("text") ? [...COPIED_STYLES, ...TEXT_STYLES] : COPIED_STYLES;
    for (const name of names) part.setAttribute(name, style.getPropertyValue(name));
    part.removeAttribute("class");
  }
  holder.remove();
}

function asPicture({ title, about = "", footnote = "", draw, paperWidth = PAPER_WIDTH }) {
  const titleLines = wrapped(title, paperWidth / 1.4);
  const aboutLines = about ? wrapped(about, paperWidth) : [];
  const titleEnd = PAPER_MARGIN + 19 * titleLines.length;
  const top = titleEnd + LINE_HEIGHT * aboutLines.length + 10;
  const drawn = draw(paperWidth);
  const width = paperWidth + 2 * PAPER_MARGIN;
  const bottom = top + Number(drawn.getAttribute("height"));
  const footLines = wrapped(
    [cutNote(drawn), footnote.trim(), `Source: ${TITLE}.`].filter(Boolean).join(" "),
    paperWidth,
  );
  const height = Math.ceil(bottom + 8 + LINE_HEIGHT * footLines.length + PAPER_MARGIN);
  const picture = drawing(
    width,
    height,
    svg("rect", { class: "paper", width, height }),
    titleLines.map((line, at) => label(PAPER_MARGIN, PAPER_MARGIN + 13 + 19 * at, line, "start", "title")),
    labelLines(PAPER_MARGIN, titleEnd + 12, aboutLines, "start", "soft"),
    svg("g", { transform: `translate(${PAPER_MARGIN} ${top})` }, [...drawn.children]),
    labelLines(PAPER_MARGIN, bottom + 20, footLines, "start", "soft"),
  );
  makeStandalone(picture);
  // XML has no way to write control characters, or half of a pair of surrogates.
  const text = new XMLSerializer().serializeToString(picture).replace(/[\p{Cc}\p{Cs}\ufffe\uffff]/gu, " ");
  return { text, width, height };
}

const asSvg = (figure) => new Blob([asPicture(figure).text], { type: "image/svg+xml" });

async function asPng(figure) {
  const { text, width, height } = asPicture(figure);
  const image = h("img", { src: `data:image/svg+xml,${encodeURIComponent(text)}` });
  await image.decode();
  const factor = Math.min(PNG_SCALE, Math.sqrt(MOST_PIXELS / (width * height)));
  const canvas = h("canvas", { width: Math.floor(factor * width), height: Math.floor(factor * height) });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return new Promise((resolve) => canvas.toBlob(resolve));
}

/** Buttons for a figure's `rows` under its `columns`; and for its picture, if it has `draw(width)`. */
export function downloads(figure) {
  const formats = figure.draw ? { svg: asSvg, png: asPng, csv: asCsv } : { csv: asCsv };
  const button = ([ending, make]) => {
    const onclick = async () => saveFile(fileName(figure.title, ending), await make(figure));
    const format = ending.toUpperCase();
    return h("button", { onclick, "aria-label": `Save as ${format}: ${figure.title}` }, format);
  };
  return list("downloads", h("span", {}, "Save as"), Object.entries(formats).map(button));
}

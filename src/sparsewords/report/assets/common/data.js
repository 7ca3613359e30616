// What the page was written with, and what it remembers of its reader.

export const DATA = JSON.parse(document.getElementById("data").textContent);
export const TITLE = document.getElementById("title").textContent;

export function bytesOf(base64) {
  const characters = atob(base64);
  const bytes = new Uint8Array(characters.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = characters.charCodeAt(at);
  return bytes;
}

// A browser may forbid storage. What it refuses lasts only while the page is open.
const unstored = new Map();

export function keep(key, value, storage = "localStorage") {
  try {
    window[storage].setItem(`sparsewords ${key}`, JSON.stringify(value));
    unstored.delete(key);
  } catch {
    unstored.set(key, value);
  }
}

export function recall(key, storage = "localStorage") {
  try {
    return unstored.get(key) ?? JSON.parse(window[storage].getItem(`sparsewords ${key}`));
  } catch {
    return null;
  }
}

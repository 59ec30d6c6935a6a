// Numbers, words and elements that every part of the page uses.

const MINUTE = 60e3;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
const RADIANS = Math.PI / 180;
const METRES_A_DEGREE = 111320;

const around = (lon, centre) => lon - 360 * Math.round((lon - centre) / 360);
const mercatorY = (lat) => Math.asinh(Math.tan(clamp(lat, -89.99, 89.99) * RADIANS)) / RADIANS;
const latitudeAt = (y) => Math.atan(Math.sinh(y * RADIANS)) / RADIANS;
const ascending = (...numbers) => numbers.sort((a, b) => a - b);
const sum = (items, key) => items.reduce((total, item) => total + item[key], 0);
const extent = (items, key) => [
  items.reduce((low, item) => Math.min(low, item[key]), Infinity),
  items.reduce((high, item) => Math.max(high, item[key]), -Infinity),
];

/** Undo report_data.py's packing of numbers as steps from one to the next. */
function summed(steps) {
  let total = 0;
  return steps.map((step) => (total += step));
}

/** Cut a list into runs of items that have the same key. Items without a key are left out. */
function runsOf(items, keyOf) {
  const runs = [];
  let lastKey;
  for (const item of items) {
    const key = keyOf(item);
    if (key && key !== lastKey) runs.push([]);
    if (key) runs.at(-1).push(item);
    lastKey = key;
  }
  return runs;
}

/** The first of 1, 2, 5, 10, 20... that is at least `size`. */
function roundStep(size) {
  const power = 10 ** Math.floor(Math.log10(size));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= size);
}

/** The multiples of `step` between two numbers. */
function* multiples(step, low, high) {
  for (let n = Math.ceil(low / step); n * step <= high; n++) yield n * step;
}

/** Make an element. Text among its children stays text. */
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

const button = (text, onclick, properties) => make("button", { onclick, ...properties }, text);
const badge = (text, className = "news") => (text ? make("mark", { className }, text) : "");

/** Show a message until the reader's next click. */
function announce(...sentences) {
  const textContent = sentences.filter(Boolean).join(" ");
  Object.assign(byId("message"), { hidden: !textContent, textContent });
}

const listed = (...parts) => parts.filter(Boolean).join(" · ");
const sayCount = (count) => count.toLocaleString("en");
const sayMany = (count, noun) =>
  `${sayCount(count)} ${noun}${count === 1 ? "" : noun.endsWith("x") ? "es" : "s"}`;
const sayTime = (ms) => new Date(ms).toISOString().slice(0, 19).replace("T", " ");
const sayMinute = (ms) => sayTime(ms).slice(0, 16);
const sayName = ({ name }) => name.replaceAll("_", " ");
const sayMetres = (metres) =>
  metres < 1000 ? `${sayCount(metres)} m` : `${sayCount(metres / 1000)} km`;

function sayLength(ms) {
  const units = { d: DAY, h: HOUR, min: MINUTE, s: 1000 };
  const unit = Object.keys(units).find((name) => ms >= 1.75 * units[name]) ?? "s";
  return `${Math.round(ms / units[unit])} ${unit}`;
}

function sayDegrees(value, sides) {
  const size = Number(Math.abs(value).toFixed(6));
  return `${size}°${size % 180 ? sides[Number(value < 0)] : ""}`;
}

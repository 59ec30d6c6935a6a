// Numbers, words and elements that every part of the page uses.

const MINUTE = 60e3,
  HOUR = 60 * MINUTE,
  DAY = 24 * HOUR;
const RADIANS = Math.PI / 180;
const METRES_A_DEGREE = 111320;

const around = (lon, centre) => lon - 360 * Math.round((lon - centre) / 360);
const ascending = (...numbers) => numbers.sort((a, b) => a - b);
const extent = (values) =>
  values.reduce(([low, high], n) => [Math.min(low, n), Math.max(high, n)], [Infinity, -Infinity]);

/** Make an element. Text among its children stays text. */
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

const badge = (text) => make("mark", { className: text === "pending" ? "pending" : "news" }, text);

/** Show a message until the reader's next click. */
function announce(...sentences) {
  Object.assign(byId("message"), { hidden: false, textContent: sentences.join(" ").trim() });
}

function summed(differences) {
  let sum = 0;
  return Float64Array.from(differences, (difference) => (sum += difference));
}

/** The first of 1, 2, 5, 10, 20... that is at least `size`. */
function roundStep(size) {
  const power = 10 ** Math.floor(Math.log10(size));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= size);
}

const listed = (...parts) => parts.filter(Boolean).join(" · ");
const sayCount = (count) => count.toLocaleString("en");
const sayMany = (count, noun) =>
  `${sayCount(count)} ${noun}${count === 1 ? "" : noun.endsWith("x") ? "es" : "s"}`;
const sayTime = (ms) => new Date(ms).toISOString().slice(0, 19).replace("T", " ");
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

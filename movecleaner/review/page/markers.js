// The colours, and the shape that marks each verdict.

const INK = "#26313b";
const SOFT = "#5d6b79";
const ACCENT = "#0072b2";

const polygon = (corners, turn, radius) =>
  Array.from({ length: corners }, (_, k) => {
    const angle = (2 * Math.PI * (k + turn)) / corners;
    return [radius * Math.sin(angle), -radius * Math.cos(angle)];
  });
const PLUS = [
  1, 1, 3, 1, 3, -1, 1, -1, 1, -3, -1, -3, -1, -1, -3, -1, -3, 1, -1, 1, -1, 3, 1, 3,
].flatMap((x, k, all) => (k % 2 ? [] : [[0.38 * x, 0.38 * all[k + 1]]]));
// By matplotlib's names, so that the page and the figures agree.
const SHAPES = {
  o: polygon(16, 0, 1),
  s: polygon(4, 0.5, 1.25),
  D: polygon(4, 0, 1.25),
  "^": polygon(3, 0, 1.35),
  v: polygon(3, 0.5, 1.35),
  "<": polygon(3, 0.25, 1.35),
  ">": polygon(3, 0.75, 1.35),
  "*": polygon(10, 0, 1.5).map((corner, k) => corner.map((u) => (k % 2 ? 0.45 * u : u))),
  p: polygon(5, 0, 1.15),
  h: polygon(6, 0, 1.1),
  P: PLUS,
  X: PLUS.map(([x, y]) => [(x - y) * Math.SQRT1_2, (x + y) * Math.SQRT1_2]),
};
const RESTORED = { marker: "o", colour: "white", edge: ACCENT };
const lookOf = (fix) => (isKept(fix) ? RESTORED : fix.verdict);

function drawMarker(pen, { marker, colour, edge }, x, y, radius) {
  pen.beginPath();
  for (const [u, v] of SHAPES[marker]) pen.lineTo(x + u * radius, y + v * radius);
  pen.closePath();
  Object.assign(pen, { fillStyle: colour, strokeStyle: edge ?? INK });
  pen.lineWidth = radius / (edge ? 2.5 : 7);
  pen.fill();
  pen.stroke();
}

function swatch(look) {
  const canvas = make("canvas", { className: "swatch", width: 42, height: 42 });
  drawMarker(canvas.getContext("2d"), look, 21, 21, 14);
  return canvas;
}

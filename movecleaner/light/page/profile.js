// The light by day and hour, and the curve of the day under the pointer.

const { slots, startMs, low, high, colours, unit } = data;
const light = new Float32Array(fromBase64(data.light).buffer);
const days = light.length / slots;
const CLICK_PX = 5;
const DAY_MS = 86400000;
const [LEFT, TOP, BOTTOM, RIGHT] = [68, 10, 24, 20]; // Margins, in pixels.
const view = { first: 0, stop: days, day: 0, slot: slots >> 1, dragFrom: null, isHeld: false };

const scaled = (value) => Math.log(Math.max(value, low) / low) / Math.log(high / low);
const stamp = (day) => new Date(startMs + Math.round(day * DAY_MS)).toISOString();

// One pixel a reading. Gaps stay transparent.
const picture = new OffscreenCanvas(days, slots);
const pixels = new ImageData(days, slots);
light.forEach((value, i) => {
  const at = (slots - 1 - (i % slots)) * days + Math.floor(i / slots);
  if (!Number.isNaN(value))
    pixels.data.set(colours[Math.round(255 * Math.min(scaled(value), 1))], 4 * at);
});
picture.getContext("2d").putImageData(pixels, 0, 0);

/** Clear a canvas and label its axes. Ticks are [share of the axis, text]. */
function frame(id, xTicks, yTicks, yLabel = "") {
  const canvas = byId(id),
    pen = canvas.getContext("2d");
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.translate(LEFT, TOP);
  const width = canvas.clientWidth - LEFT - RIGHT,
    height = canvas.clientHeight - TOP - BOTTOM;
  pen.font = "12px system-ui, sans-serif";
  Object.assign(pen, { fillStyle: "#26313b", strokeStyle: "#8794a1" });
  pen.strokeRect(0, 0, width, height);
  pen.textAlign = "center";
  for (const [x, text] of xTicks) pen.fillText(text, x * width, height + 16);
  pen.textAlign = "right";
  for (const [y, text] of yTicks) pen.fillText(text, -6, (1 - y) * height + 4);
  pen.save();
  pen.rotate(-Math.PI / 2);
  Object.assign(pen, { textAlign: "center" }).fillText(yLabel, -height / 2, 12 - LEFT);
  pen.restore();
  return { pen, width, height };
}

const hourTicks = Array.from({ length: 9 }, (_, i) => [i / 8, stamp(i / 8).slice(11, 16)]);
const decades = [];
for (let power = Math.ceil(Math.log10(low)); 10 ** power <= high; power++) {
  decades.push([scaled(10 ** power), String(Number(`1e${power}`))]);
}

function drawKey() {
  const { pen, width, height } = frame("key", decades, [[0.5, unit === "lux" ? unit : "light"]]);
  colours.forEach(([red, green, blue], n) => {
    pen.fillStyle = `rgb(${red} ${green} ${blue})`;
    pen.fillRect((n / colours.length) * width, 0, width / colours.length + 1, height);
  });
}

function drawProfile() {
  const shown = view.stop - view.first;
  const every = Math.ceil(shown / Math.max(byId("profile").clientWidth / 130, 1));
  const dateTicks = [];
  for (let day = 0; day <= shown - every / 2; day += every) {
    dateTicks.push([(day + 0.5) / shown, stamp(view.first + day + 0.5).slice(0, 10)]);
  }
  const { pen, width, height } = frame("profile", dateTicks, hourTicks, "Time (UTC)");
  pen.imageSmoothingEnabled = false;
  pen.drawImage(picture, view.first, 0, shown, slots, 0, 0, width, height);
  const [from, to] = chosenDays();
  Object.assign(pen, { strokeStyle: "#d55e00", lineWidth: view.isHeld ? 2.5 : 1 });
  pen.strokeRect(((from - view.first) / shown) * width, 0, ((to - from) / shown) * width, height);
}

function drawCurve() {
  const hours = hourTicks.filter((_, i) => i % 2 === 0 || innerWidth > 600);
  const { pen, width, height } = frame("curve", hours, decades, `Light (${unit})`);
  light.subarray(view.day * slots, (view.day + 1) * slots).forEach((value, slot) => {
    pen.fillStyle = slot === view.slot ? "#d55e00" : "#0072b2";
    pen.beginPath();
    pen.arc((slot / slots) * width, (1 - scaled(value)) * height, slot === view.slot ? 5 : 2, 0, 7);
    pen.fill();
  });
}

function chosenDays() {
  const other = view.dragFrom ?? view.day;
  return [Math.min(other, view.day), Math.max(other, view.day) + 1];
}

/** Make any changes to the view, and draw it. */
function draw(changes = {}) {
  Object.assign(view, changes);
  const value = light[view.day * slots + view.slot];
  const time = stamp(view.day + view.slot / slots).replace(/T(.{5}).*/, " $1");
  byId("reading").textContent =
    `${time} UTC: ${Number.isNaN(value) ? "no reading" : +value.toPrecision(6)}`;
  byId("unit").textContent = Number.isNaN(value) ? "" : unit === "lux" ? unit : `in ${unit}`;
  byId("release").hidden = !view.isHeld;
  drawKey();
  drawProfile();
  drawCurve();
}

/** Go to a day and a slot, or as near as the view allows. */
const goTo = (day, slot) =>
  draw({ day: clamp(day, view.first, view.stop - 1), slot: clamp(slot, 0, slots - 1) });

const shareAcross = ({ offsetX, target }) => (offsetX - LEFT) / (target.clientWidth - LEFT - RIGHT);

function pointAt(event) {
  const day = view.first + Math.floor(shareAcross(event) * (view.stop - view.first));
  const y = 1 - (event.offsetY - TOP) / (event.target.clientHeight - TOP - BOTTOM);
  goTo(day, Math.floor(y * slots));
}

byId("profile").onpointermove = (event) =>
  (!view.isHeld || view.dragFrom !== null) && pointAt(event);
byId("profile").onpointercancel = () => (view.dragFrom = null);
byId("curve").onpointermove = byId("curve").onpointerdown = (event) =>
  goTo(view.day, Math.round(shareAcross(event) * slots));
byId("release").onclick = () => draw({ isHeld: false });
byId("profile").onpointerdown = (event) => {
  event.target.setPointerCapture(event.pointerId);
  pointAt(event);
  Object.assign(view, { dragFrom: view.day, dragFromX: event.offsetX });
};
byId("profile").onpointerup = ({ offsetX }) => {
  const [first, stop] = chosenDays();
  // In a long record, a click that slips by a pixel covers several days.
  const isDrag = stop - first > 1 && Math.abs(offsetX - view.dragFromX) > CLICK_PX;
  draw({ dragFrom: null, isHeld: !isDrag, ...(isDrag && { first, stop }) });
};
byId("all").onclick = () => draw({ first: 0, stop: days });
document.onkeydown = (event) => {
  const { key } = event;
  if (key.startsWith("Arrow")) event.preventDefault();
  if (key === "Escape") view.isHeld = false;
  const along = (less, more) => (key === more) - (key === less);
  goTo(view.day + along("ArrowLeft", "ArrowRight"), view.slot + along("ArrowDown", "ArrowUp"));
};
window.onresize = () => draw();
draw();
document.body.dataset.ready = true;

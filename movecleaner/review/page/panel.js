// What the map and the chart share: a canvas to pan, zoom and pick fixes on, and the markers.

const INK = "#26313b",
  SOFT = "#5d6b79",
  GRID = "#e6eaee",
  ACCENT = "#0072b2";
const FONT = "11px system-ui, sans-serif";
const PICK_PX = 12;
const DRAFT_FIXES = 15000; // As many as draw smoothly while the view moves.
const DRAFT_MARKERS = 1500;
const SETTLE_MS = 140;
const FADED = 0.22;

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
  p: polygon(5, 0, 1.15),
  h: polygon(6, 0, 1.1),
  P: PLUS,
  X: PLUS.map(([x, y]) => [(x - y) * Math.SQRT1_2, (x + y) * Math.SQRT1_2]),
};
const RESTORED = { marker: "o", colour: "white", edge: ACCENT };
const REMOVED = { marker: "X", colour: "black" };

function drawMarker(pen, { marker, colour, edge }, x, y, radius) {
  pen.beginPath();
  for (const [u, v] of SHAPES[marker]) pen.lineTo(x + u * radius, y + v * radius);
  pen.closePath();
  Object.assign(pen, { fillStyle: colour, strokeStyle: edge ?? INK });
  pen.lineWidth = radius / (edge ? 2.5 : 7);
  pen.fill();
  pen.stroke();
}

function lookOf(review, fix) {
  return review.kept[fix] ? RESTORED : (review.classOf(fix) ?? REMOVED);
}

/** The first of 1, 2, 5, 10, 20... that is at least `size`. */
function roundStep(size) {
  const power = 10 ** Math.floor(Math.log10(size));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= size);
}

/** Subclasses give px(fix), py(fix), paint(pen, stride), pan(dx, dy) and zoom(factor, x, y). */
class Panel {
  constructor(element, review) {
    this.review = review;
    this.canvas = element.querySelector("canvas");
    this.picture = document.createElement("canvas"); // Hovering redraws only what lies on top.
    this.measure();
    new ResizeObserver(() => (this.measure(), this.redraw())).observe(element);
    review.on(["animal", "hiddenClasses", "choices", "selected", "period"], () => this.redraw());
    review.on(["hovered"], () => this.compose());
    this.listen();
  }

  measure() {
    [this.width, this.height] = [this.canvas.clientWidth, this.canvas.clientHeight];
  }

  listen() {
    const { canvas, review } = this;
    let press = null;
    canvas.onpointerdown = (event) => {
      press = { x: event.offsetX, y: event.offsetY, dragged: false };
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = ({ offsetX: x, offsetY: y }) => {
      if (!press) {
        review.set({ hovered: this.pick(x, y) });
        canvas.style.cursor = review.hovered === null ? "" : "pointer";
      } else if (press.dragged || Math.hypot(x - press.x, y - press.y) > 3) {
        this.pan(x - press.x, y - press.y);
        press = { x, y, dragged: true };
      }
    };
    canvas.onpointerup = ({ offsetX: x, offsetY: y }) => {
      if (press && !press.dragged) this.click(this.pick(x, y));
      press = null;
    };
    canvas.onpointercancel = () => (press = null);
    canvas.onpointerleave = () => review.set({ hovered: null });
    canvas.onwheel = (event) => {
      event.preventDefault();
      this.zoom(2 ** clamp(-event.deltaY / 200, -1, 1), event.offsetX, event.offsetY);
    };
  }

  click(fix) {
    this.review.set({ selected: fix });
  }

  holds(x, y) {
    return x >= 0 && x <= this.width && y >= 0 && y <= this.height;
  }

  /** The fix under the pointer. Markers win over the dots under them, and bold over faded. */
  pick(x, y) {
    let best = null,
      nearest = PICK_PX;
    const offer = (fix, u, v, bonus) => {
      if (Math.abs(u - x) > PICK_PX) return;
      const distance = Math.hypot(u - x, v - y) - bonus + (this.review.isBold(fix) ? 0 : 6);
      if (distance < nearest) [best, nearest] = [fix, distance];
    };
    for (const [fix, u, v] of this.markers ?? []) offer(fix, u, v, 4);
    for (const { start, stop } of this.review.shownTracks) {
      for (let fix = start; fix < stop; fix++) {
        if (this.review.kept[fix]) offer(fix, this.px(fix), this.py(fix), 0);
      }
    }
    return best;
  }

  /** Draw a quick draft now, and every fix once the view has come to rest. */
  redraw() {
    const count = this.review.shownTracks.reduce((sum, { start, stop }) => sum + stop - start, 0);
    const stride = Math.ceil(count / DRAFT_FIXES);
    cancelAnimationFrame(this.frame);
    clearTimeout(this.timer);
    this.frame = requestAnimationFrame(() => {
      this.render(stride);
      if (stride > 1) this.timer = setTimeout(() => this.render(1), SETTLE_MS);
    });
  }

  render(stride) {
    this.markers = [];
    this.paint(this.blankPen(this.picture), stride);
    this.compose();
  }

  blankPen(canvas) {
    canvas.width = Math.max(this.width * devicePixelRatio, 1);
    canvas.height = Math.max(this.height * devicePixelRatio, 1);
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    return Object.assign(pen, { font: FONT, lineJoin: "round" });
  }

  /** Draw a dot for each of a track's kept fixes, but no pixel twice. */
  paintDots(pen, { start, stop }, stride, size) {
    const drawn = new Set();
    for (let fix = start; fix < stop; fix += stride) {
      const x = this.px(fix),
        y = this.py(fix),
        pixel = (x << 16) | y;
      if (!this.review.kept[fix] || !this.holds(x, y) || drawn.has(pixel)) continue;
      drawn.add(pixel);
      if (size < 2.5) {
        pen.fillRect(x - size / 2, y - size / 2, size, size); // Quicker, and as round at this size.
      } else {
        pen.beginPath();
        pen.arc(x, y, 0.56 * size, 0, 2 * Math.PI);
        pen.fill();
      }
    }
  }

  /** Draw the marked fixes where `place` puts them, smaller in a crowd, and no spot twice. */
  paintMarkers(pen, stride, place) {
    const { review } = this,
      spots = new Map();
    const marked = review.marked();
    const skip = stride > 1 ? Math.ceil(marked.length / DRAFT_MARKERS) : 1;
    for (let n = 0; n < marked.length; n += skip) {
      const fix = marked[n];
      const [x, y] = place(fix);
      if (!this.holds(x, y)) continue;
      const bold = review.isBold(fix);
      spots.set(((x / 3) << 16) | ((y / 3) << 1) | bold, [fix, x, y, bold]);
    }
    this.markers = [...spots.values()].sort((a, b) => a[3] - b[3]);
    const radius = clamp(90 / Math.sqrt(spots.size * skip), 2, 5);
    for (const [fix, x, y, bold] of this.markers) {
      pen.globalAlpha = bold ? 1 : FADED;
      drawMarker(pen, lookOf(review, fix), x, y, radius);
    }
    pen.globalAlpha = 1;
  }

  compose() {
    const pen = this.blankPen(this.canvas);
    pen.drawImage(this.picture, 0, 0, this.width, this.height);
    for (const [fix, width] of [
      [this.review.hovered, 1],
      [this.review.selected, 2.5],
    ]) {
      if (fix === null) continue;
      pen.beginPath();
      pen.arc(this.px(fix), this.py(fix), 10, 0, 2 * Math.PI);
      Object.assign(pen, { strokeStyle: "white", lineWidth: width + 2 }).stroke();
      Object.assign(pen, { strokeStyle: ACCENT, lineWidth: width }).stroke();
    }
    if (this.review.hovered !== null) this.paintLabel(pen, this.review.hovered);
  }

  paintLabel(pen, fix) {
    const { review } = this,
      x = this.px(fix),
      y = this.py(fix);
    if (!this.canvas.matches(":hover") || !this.holds(x, y)) return;
    const text = [review.trackOf(fix).name, sayTime(review.time[fix]), review.verdictOf(fix)].join(
      " · ",
    );
    const width = pen.measureText(text).width + 14;
    const left = clamp(x - width / 2, 2, this.width - width - 2),
      top = y < 40 ? y + 15 : y - 36;
    pen.beginPath();
    pen.roundRect(left, top, width, 21, 5);
    Object.assign(pen, { fillStyle: INK }).fill();
    Object.assign(pen, { fillStyle: "white" }).fillText(text, left + 7, top + 14.5);
  }
}

function strokeLine(pen, colour, x0, y0, x1, y1) {
  pen.beginPath();
  pen.moveTo(x0, y0);
  pen.lineTo(x1, y1);
  Object.assign(pen, { strokeStyle: colour, lineWidth: 1 }).stroke();
}

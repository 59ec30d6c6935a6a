// What the map and the chart share: a canvas to pan, zoom and pick fixes on.

const FONT = "11px system-ui, sans-serif";
const PICK_PX = 12;
const DRAG_PX = { mouse: 3, touch: 8, pen: 5 }; // A smaller move is a click.
const DRAFT_FIXES = 15000; // As many as draw smoothly while the view moves.
const DRAFT_MARKERS = 1500;
const SETTLE_MS = 140;
const FADED = 0.22;
const SELECTED = "#0072b226";

/** While the chart is zoomed, its period stands out. Otherwise an animal's new fixes do. */
function isBold(fix) {
  const { period, selected, animal } = review;
  if (period) return overlaps(period, fix) && (!selected || selected.name === fix.name);
  return !animal?.news.some(isNew) || animal.news.some((n) => isNew(n) && overlaps(n, fix));
}

/**
 * Subclasses give px(fix), py(fix), paint(pen), paintSelection(pen), pan(dx, dy),
 * zoom(factor, x, y), and grab(x, y, selects): what a drag does, unless it pans.
 */
class Panel {
  markers = []; // The { fix, x, y } of each that is drawn.
  fingers = new Map(); // Where each pointer that is down was last.

  constructor(element) {
    this.canvas = element.querySelector("canvas");
    this.pen = this.canvas.getContext("2d");
    this.rings = element.querySelectorAll(".ring");
    new ResizeObserver(() => this.redraw()).observe(element);
    const shown = ["animal", "hiddenVerdicts", "choices", "selected", "selection", "period"];
    onChange(shown, () => this.redraw());
    onChange(["hovered"], () => this.placeRings());
    this.canvas.onpointerdown = (event) => this.press(event);
    this.canvas.onpointermove = (event) => this.move(event);
    this.canvas.onpointerup = (event) => this.release(event);
    this.canvas.onpointercancel = ({ pointerId }) => this.fingers.delete(pointerId);
    this.canvas.onpointerleave = () => update({ hovered: null });
    this.canvas.onwheel = (event) => {
      event.preventDefault();
      this.zoom(2 ** clamp(-event.deltaY / 200, -1, 1), event.offsetX, event.offsetY);
    };
  }

  press({ pointerId, offsetX: x, offsetY: y, shiftKey }) {
    this.fingers.set(pointerId, { x, y });
    this.canvas.setPointerCapture(pointerId);
    this.hasMoved = this.fingers.size > 1;
    this.drag = this.hasMoved ? null : this.grab(x, y, review.isSelecting || shiftKey);
    update({ hovered: null });
  }

  move({ pointerId, pointerType, offsetX: x, offsetY: y }) {
    const last = this.fingers.get(pointerId);
    if (!last) {
      update({ hovered: this.pick(x, y) });
      this.canvas.style.cursor = this.grab(x, y) ? "ew-resize" : review.hovered ? "pointer" : "";
      return;
    }
    this.hasMoved ||= Math.hypot(x - last.x, y - last.y) > DRAG_PX[pointerType];
    if (!this.hasMoved) return;
    const other = [...this.fingers.values()].find((finger) => finger !== last);
    const apart = (u, v) => Math.max(Math.hypot(u - other.x, v - other.y), PICK_PX);
    this.fingers.set(pointerId, { x, y });
    if (other)
      this.zoom(apart(x, y) / apart(last.x, last.y), other.x, other.y); // A pinch.
    else if (this.drag) this.drag(x, y);
    else this.pan(x - last.x, y - last.y);
  }

  release({ pointerId, offsetX: x, offsetY: y }) {
    if (!this.fingers.delete(pointerId)) return;
    if (this.hasMoved) return this.drag && update({ isSelecting: false });
    const fix = this.pick(x, y);
    update({ selection: null, selected: fix });
    if (fix && (this === chart || !this.shows(fix))) zoomTo(fix);
  }

  /** The fix under the pointer. Markers win over the dots under them, and bold over faded. */
  pick(x, y) {
    let [best, nearest] = [null, PICK_PX];
    const offer = (fix, u, v, bonus) => {
      if (Math.abs(u - x) > PICK_PX) return;
      const distance = Math.hypot(u - x, v - y) - bonus + (isBold(fix) ? 0 : 6);
      if (distance < nearest) [best, nearest] = [fix, distance];
    };
    for (const marker of this.markers) offer(marker.fix, marker.x, marker.y, 4);
    for (const fix of shownFixes()) if (isKept(fix)) offer(fix, this.px(fix), this.py(fix), 0);
    return best;
  }

  measure() {
    [this.width, this.height] = [this.canvas.clientWidth, this.canvas.clientHeight];
  }
  holds(x, y) {
    return x >= 0 && x <= this.width && y >= 0 && y <= this.height;
  }
  shows(fix) {
    return this.holds(this.px(fix), this.py(fix));
  }

  /** Draw a quick draft now, and every fix once the view has come to rest. */
  redraw() {
    cancelAnimationFrame(this.nextFrame);
    clearTimeout(this.timer);
    this.nextFrame = requestAnimationFrame(() => this.render(true));
  }

  /** In a draft, take every so many of `fixes`, so that about `most` are left of `total`. */
  sample(fixes, total = fixes.length, most = DRAFT_FIXES) {
    if (!this.isDraft || total <= most) return fixes;
    this.isRough = true;
    const stride = Math.ceil(total / most);
    return fixes.filter((_, n) => n % stride === 0);
  }

  render(isDraft) {
    const { canvas, pen } = this;
    this.isDraft = isDraft;
    this.isRough = false; // Until `sample` leaves something out.
    this.measure();
    [canvas.width, canvas.height] = [this.width * devicePixelRatio, this.height * devicePixelRatio];
    pen.scale(devicePixelRatio, devicePixelRatio);
    this.paint(Object.assign(pen, { font: FONT, lineJoin: "round" }));
    if (review.selection) {
      const fixes = review.selection.spans.flatMap(drawnIn);
      this.paintDots(this.sample(fixes), ACCENT, 5);
      this.paintSelection(pen);
    }
    this.placeRings();
    if (this.isRough) this.timer = setTimeout(() => this.render(false), SETTLE_MS);
  }

  /** Put a ring around the hovered fix, with its label, and one around the selected fix. */
  placeRings() {
    for (const ring of this.rings) {
      const fix = review[ring.dataset.around];
      ring.hidden = !fix || !this.shows(fix);
      if (ring.hidden) continue;
      const [x, y] = [this.px(fix), this.py(fix)];
      ring.style = `left: ${x}px; top: ${y}px; --across: ${x / this.width}; --below: ${+(y < 40)}`;
      ring.dataset.label = listed(fix.name, sayTime(fix.time), sayVerdict(fix));
    }
  }

  /** Draw a dot for each fix, but no pixel twice. */
  paintDots(fixes, colour, size) {
    const pen = Object.assign(this.pen, { fillStyle: colour });
    const painted = new Set();
    for (const fix of fixes) {
      const [x, y] = [this.px(fix), this.py(fix)];
      const pixel = (x << 16) | y;
      if (!this.holds(x, y) || painted.has(pixel)) continue;
      painted.add(pixel);
      if (size < 2.5) {
        pen.fillRect(x - size / 2, y - size / 2, size, size); // Quicker, and as round at this size.
      } else {
        pen.beginPath();
        pen.arc(x, y, 0.56 * size, 0, 2 * Math.PI);
        pen.fill();
      }
    }
  }

  /** Mark the fixes that are or were removed: smaller in a crowd, and no spot twice. */
  paintMarkers(placeOf = (fix) => [this.px(fix), this.py(fix)]) {
    const marked = shownFixes().filter((f) => (!isKept(f) || f.dated !== KEPT) && isVisible(f));
    const some = this.sample(marked, marked.length, DRAFT_MARKERS);
    const spots = new Map();
    for (const fix of some) {
      const [x, y] = placeOf(fix);
      const bold = isBold(fix);
      if (this.holds(x, y)) spots.set(((x / 3) << 16) | ((y / 3) << 1) | bold, { fix, x, y, bold });
    }
    this.markers = [...spots.values()].sort((a, b) => a.bold - b.bold);
    const radius = clamp(90 / Math.sqrt((spots.size * marked.length) / some.length), 2, 5);
    for (const { fix, x, y, bold } of this.markers) {
      this.pen.globalAlpha = bold ? 1 : FADED;
      drawMarker(this.pen, lookOf(fix), x, y, radius);
    }
    this.pen.globalAlpha = 1;
  }

  /** Draw a line of a grid, which is upright or level, and any label of it. */
  paintGridLine(box, label, x, y) {
    Object.assign(this.pen, { fillStyle: "#26313b16" }).fillRect(...box.map(Math.round));
    if (label) Object.assign(this.pen, { fillStyle: SOFT }).fillText(label, x, y);
  }
}

// What the map and the chart share: a canvas to pan, zoom and pick fixes on.

const FONT = "11px system-ui, sans-serif";
const PICK_PX = 12;
const DRAFT_FIXES = 15000; // As many as draw smoothly while the view moves.
const DRAFT_MARKERS = 1500;
const SETTLE_MS = 140;
const FADED = 0.22;
const DRAG_PX = { mouse: 3, touch: 8, pen: 5 }; // A smaller move is a click.
const SELECTED = "#0072b226";

/**
 * Subclasses give px(fix), py(fix), paint(pen, stride), paintSelection(pen), pan(dx, dy),
 * zoom(factor, x, y), click(fix), and grab(x, y, selects): what a drag does, unless it pans.
 */
class Panel {
  constructor(element, review) {
    this.review = review;
    this.canvas = element.querySelector("canvas");
    this.picture = document.createElement("canvas"); // Hovering redraws only what lies on top.
    this.measure();
    new ResizeObserver(() => (this.measure(), this.redraw())).observe(element);
    review.on(["animal", "hiddenClasses", "choices", "selected", "period"], () => this.redraw());
    review.on(["hovered", "selection"], () => this.compose());
    this.listen();
  }

  measure() {
    [this.width, this.height] = [this.canvas.clientWidth, this.canvas.clientHeight];
  }

  listen() {
    const { canvas, review } = this;
    const fingers = new Map();
    let press = null;
    canvas.onpointerdown = ({ pointerId, offsetX: x, offsetY: y, shiftKey }) => {
      fingers.set(pointerId, { x, y });
      review.set({ hovered: null });
      const selects = review.selecting || shiftKey;
      press = fingers.size > 1 ? { dragged: true } : { drag: this.grab(x, y, selects) };
      canvas.setPointerCapture(pointerId);
    };
    canvas.onpointermove = ({ pointerId, pointerType, offsetX: x, offsetY: y }) => {
      const last = fingers.get(pointerId);
      if (!last) {
        review.set({ hovered: this.pick(x, y) });
        const cursor = review.hovered === null ? "" : "pointer";
        canvas.style.cursor = this.grab(x, y, false) ? "ew-resize" : cursor;
        return;
      }
      if (!press.dragged && Math.hypot(x - last.x, y - last.y) <= DRAG_PX[pointerType]) return;
      press.dragged = true;
      const other = [...fingers.values()].find((finger) => finger !== last);
      fingers.set(pointerId, { x, y });
      if (other) this.pinch(other, last, { x, y });
      else if (press.drag) press.drag(x, y);
      else this.pan(x - last.x, y - last.y);
    };
    canvas.onpointerup = ({ pointerId, offsetX: x, offsetY: y }) => {
      if (!fingers.delete(pointerId)) return;
      if (!press.dragged) this.click(this.pick(x, y));
      else if (press.drag) review.set({ selecting: false });
    };
    canvas.onpointercancel = ({ pointerId }) => fingers.delete(pointerId);
    canvas.onpointerleave = () => review.set({ hovered: null });
    canvas.onwheel = (event) => {
      event.preventDefault();
      this.zoom(2 ** clamp(-event.deltaY / 200, -1, 1), event.offsetX, event.offsetY);
    };
  }

  /** Zoom about the finger that stays, by as much as the other has moved away. */
  pinch(still, from, to) {
    const apart = ({ x, y }) => Math.max(Math.hypot(x - still.x, y - still.y), PICK_PX);
    this.zoom(apart(to) / apart(from), still.x, still.y);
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

  /** Draw a dot for each kept fix of a run, or for `all` its fixes, but no pixel twice. */
  paintDots(pen, { start, stop }, stride, size, all = false) {
    const drawn = new Set();
    for (let fix = start; fix < stop; fix += stride) {
      const x = this.px(fix),
        y = this.py(fix),
        pixel = (x << 16) | y;
      if (!(all || this.review.kept[fix]) || !this.holds(x, y) || drawn.has(pixel)) continue;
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
    if (this.review.selection) this.paintSelection(pen);
    const { hovered, selected } = this.review;
    for (const fix of [hovered, selected]) {
      const width = fix === selected ? 2.5 : 1;
      if (fix === null) continue;
      pen.beginPath();
      pen.arc(this.px(fix), this.py(fix), 10, 0, 2 * Math.PI);
      Object.assign(pen, { strokeStyle: "white", lineWidth: width + 2 }).stroke();
      Object.assign(pen, { strokeStyle: ACCENT, lineWidth: width }).stroke();
    }
    if (hovered !== null) this.paintLabel(pen, hovered);
  }

  /** Light up the selected fixes. */
  paintSelected(pen) {
    pen.fillStyle = ACCENT;
    for (const span of this.review.selection.spans) {
      const [start, stop] = this.review.fixes.range(span);
      this.paintDots(pen, { start, stop }, Math.ceil((stop - start) / DRAFT_FIXES), 5, true);
    }
  }

  paintLabel(pen, fix) {
    const { review } = this,
      x = this.px(fix),
      y = this.py(fix);
    if (!this.canvas.matches(":hover") || !this.holds(x, y)) return;
    const text = listed(review.trackOf(fix).name, sayTime(review.time[fix]), review.verdictOf(fix));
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

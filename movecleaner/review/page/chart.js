// Speed against time. Zooming it picks out the same period on the map.

const MARGIN = { left: 62, right: 14, top: 24, bottom: 24 };
const SHORTEST_PERIOD_MS = 10e3;
const BANDS = { proposed: "#e69f0030", remove: "#26313b18", keep: "#009e7320", news: "#8e5bd630" };
const MONTH = (365.25 * DAY) / 12;
const TIME_STEPS = [
  ...[1, 5, 15, 30].map((n) => n * 1000),
  ...[1, 5, 15, 30].map((n) => n * MINUTE),
  ...[1, 3, 6, 12, 24, 48, 7 * 24, 14 * 24].map((n) => n * HOUR),
  ...[1, 2, 3, 6, 12, 24, 60, 120, 1200].map((n) => n * MONTH),
];

/** The label of a multiple of `step`. Months differ in length, so this may be a day or so off. */
function sayTick(time, step) {
  if (step >= MONTH) return sayTime(time + MONTH / 2).slice(0, step < 12 * MONTH ? 7 : 4);
  return time % DAY ? sayTime(time).slice(11, step < MINUTE ? 19 : 16) : sayTime(time).slice(0, 10);
}

class SpeedChart extends Panel {
  /** Take the axes' full extent from some fixes. */
  fit(fixes) {
    const [first, last] = extent(fixes, "time");
    const margin = Math.max((last - first) / 80, SHORTEST_PERIOD_MS);
    this.whole = { time: first - margin, until: last + margin };
    const [slowest, fastest] = extent(fixes, "logSpeed");
    [this.slowest, this.fastest] = [slowest - 0.5, fastest + 0.5];
    update({ period: null });
  }

  get period() {
    return review.period ?? this.whole;
  }
  get periodMs() {
    return this.period.until - this.period.time;
  }
  get msAPixel() {
    return this.periodMs / (this.width - MARGIN.left - MARGIN.right);
  }
  get plotHeight() {
    return this.height - MARGIN.top - MARGIN.bottom;
  }
  timeAt(x) {
    return this.period.time + (x - MARGIN.left) * this.msAPixel;
  }
  xAt(time) {
    return MARGIN.left + (time - this.period.time) / this.msAPixel;
  }
  px({ time }) {
    return this.xAt(time);
  }
  py({ logSpeed }) {
    return (
      MARGIN.top + (this.plotHeight * (this.fastest - logSpeed)) / (this.fastest - this.slowest)
    );
  }
  holds(x) {
    return x >= MARGIN.left && x <= this.width - MARGIN.right;
  }

  look(from, ms) {
    const { time: first, until: last } = this.whole;
    const time = clamp(from, first, last - ms);
    update({ period: ms < last - first ? { time, until: time + ms } : null });
  }

  pan(dx) {
    this.look(this.period.time - dx * this.msAPixel, this.periodMs);
  }

  zoom(factor, x) {
    const ms = Math.max(this.periodMs / factor, SHORTEST_PERIOD_MS);
    const pivot = this.timeAt(x);
    this.look(pivot - ((pivot - this.period.time) * ms) / this.periodMs, ms);
  }

  frame(fixes) {
    const [first, last] = extent(fixes, "time");
    const margin = Math.max((last - first) / 40, SHORTEST_PERIOD_MS / 2);
    this.look(first - margin, last - first + 2 * margin);
  }

  /** A drag selects a period, or moves an end of the selected one. */
  grab(x, _y, selects) {
    const secondAt = (u) => 1000 * Math.round(this.timeAt(u) / 1000);
    const dragFrom = (anchor, selection) => (u) => {
      const [time, until] = ascending(anchor, secondAt(u));
      selectPeriod(selection, { time, until });
    };
    if (selects) return dragFrom(secondAt(x), { spans: shownTracks() });
    if (!review.selection || review.selection.box) return null;
    const [{ time, until }] = review.selection.spans;
    const [toStart, toEnd] = [time, until].map((end) => Math.abs(this.xAt(end) - x));
    if (Math.min(toStart, toEnd) > PICK_PX) return null;
    return dragFrom(toStart < toEnd ? until : time, review.selection);
  }

  paintBand({ time, until }, colour, marginPx = 0) {
    const within = (x) => clamp(x, MARGIN.left, this.width - MARGIN.right);
    const [left, right] = [within(this.xAt(time) - marginPx), within(this.xAt(until) + marginPx)];
    this.pen.fillStyle = colour;
    this.pen.fillRect(left, MARGIN.top, right - left, this.plotHeight);
  }

  paintSelection(pen) {
    const { spans, box } = review.selection;
    if (box) return;
    this.paintBand(spans[0], SELECTED);
    pen.fillStyle = ACCENT;
    for (const x of [this.xAt(spans[0].time), this.xAt(spans[0].until)].filter((x) =>
      this.holds(x),
    )) {
      pen.fillRect(x - 0.5, MARGIN.top, 1, this.plotHeight);
      pen.fillRect(x - 4, this.height / 2 - 12, 8, 24); // A handle.
    }
  }

  paint(pen) {
    const { animal, period, selected } = review;
    if (animal) {
      for (const { span, chosen } of endsOf(animal))
        this.paintBand(span, chosen ? BANDS.remove : BANDS.proposed);
      for (const choice of review.choices.filter((c) => isOnFixes(c) && c.name === animal.name))
        if (!isSingle(choice)) this.paintBand(choice, BANDS[choice.action]);
      for (const span of animal.news) this.paintBand(span, BANDS.news, 2); // It may be one fix.
    }
    this.paintAxes(pen);
    const parts = shownTracks().map(({ name }) => drawnIn({ name, ...this.period }));
    const total = sum(parts, "length");
    const size = clamp(80 / Math.sqrt(total), 1.2, 4);
    shownTracks().forEach(({ name, colour }, n) => {
      pen.globalAlpha = period && selected && selected.name !== name ? FADED : 0.85;
      this.paintDots(this.sample(parts[n], total).filter(isKept), colour, size);
    });
    this.paintMarkers();
  }

  paintAxes(pen) {
    const right = this.width - MARGIN.right;
    const days = new Set([this.period.time, this.period.until].map((t) => sayTime(t).slice(0, 10)));
    Object.assign(pen, { fillStyle: SOFT }).fillText("Speed (m/s)", 12, 16);
    Object.assign(pen, { textAlign: "right" }).fillText(
      `${[...days].join(" to ")}, UTC`,
      right,
      16,
    );
    const decades = Math.ceil((16 * (this.fastest - this.slowest)) / this.plotHeight);
    for (const logSpeed of multiples(decades, this.slowest, this.fastest)) {
      const [y, label] = [this.py({ logSpeed }), sayCount(10 ** logSpeed)];
      this.paintGridLine([MARGIN.left, y, right - MARGIN.left, 1], label, MARGIN.left - 7, y + 4);
    }
    pen.textAlign = "center";
    const step = TIME_STEPS.find((ms) => ms >= 85 * this.msAPixel);
    for (const time of multiples(step, this.period.time, this.period.until)) {
      const label = sayTick(time, step);
      const x = this.xAt(step < MONTH ? time : Date.parse(label));
      this.paintGridLine(
        [x, MARGIN.top, 1, this.plotHeight],
        x < right - 18 && label,
        x,
        this.height - 9,
      );
    }
  }
}

// Speed against time. Zooming it picks out the same period on the map.

const MARGIN = { left: 62, right: 14, top: 24, bottom: 24 };
const MONTH = 30.4 * DAY;
const TIME_STEPS = [
  ...[1, 5, 15, 30].flatMap((n) => [n * 1000, n * MINUTE]),
  ...[1, 3, 6, 12].map((n) => n * HOUR),
  ...[1, 2, 7, 14].map((n) => n * DAY),
].sort((a, b) => a - b);
const SHORTEST_PERIOD_MS = 10e3;
const BANDS = { proposed: "#e69f0030", remove: "#26313b18", keep: "#009e7320", news: "#8e5bd630" };

/** Round times, with their labels, at least `apart` milliseconds apart. */
function* timeTicks(from, to, apart) {
  const step = TIME_STEPS.find((size) => size >= apart);
  if (step) {
    for (let time = Math.ceil(from / step) * step; time <= to; time += step) {
      const text = sayTime(time);
      yield [time, time % DAY ? text.slice(11, step < MINUTE ? 19 : 16) : text.slice(0, 10)];
    }
    return;
  }
  const months = [1, 2, 3, 6].find((n) => n * MONTH >= apart) ?? 12 * Math.ceil(apart / MONTH / 12);
  const year = new Date(from).getUTCFullYear();
  for (let month = 0, time; (time = Date.UTC(year, month)) <= to; month += months) {
    if (time >= from) yield [time, sayTime(time).slice(0, months < 12 ? 7 : 4)];
  }
}

class SpeedChart extends Panel {
  /** Take the axes' full extent from the fixes on show. */
  fit() {
    const { time, logSpeed, shownTracks } = this.review;
    const ends = shownTracks.flatMap(({ start, stop }) => [time[start], time[stop - 1]]);
    const [from, to] = extent(ends);
    const margin = Math.max((to - from) / 80, SHORTEST_PERIOD_MS);
    this.whole = [from - margin, to + margin];
    const speeds = logSpeed.subarray(shownTracks[0].start, shownTracks.at(-1).stop);
    [this.slowest, this.fastest] = extent(speeds).map((speed, side) => speed + side - 0.5);
  }

  get period() {
    return this.review.period ?? this.whole;
  }
  get msAPixel() {
    return (this.period[1] - this.period[0]) / (this.width - MARGIN.left - MARGIN.right);
  }
  xAt(time) {
    return MARGIN.left + (time - this.period[0]) / this.msAPixel;
  }
  yAt(logSpeed) {
    const share = (this.fastest - logSpeed) / (this.fastest - this.slowest);
    return MARGIN.top + share * (this.height - MARGIN.top - MARGIN.bottom);
  }
  px(fix) {
    return this.xAt(this.review.time[fix]);
  }
  py(fix) {
    return this.yAt(this.review.logSpeed[fix]);
  }
  holds(x) {
    return x >= MARGIN.left && x <= this.width - MARGIN.right;
  }

  show(from, span) {
    const [first, last] = this.whole;
    from = clamp(from, first, last - span);
    this.review.set({ period: span < last - first ? [from, from + span] : null });
  }

  pan(dx) {
    this.show(this.period[0] - dx * this.msAPixel, this.period[1] - this.period[0]);
  }

  zoom(factor, x) {
    const [from, to] = this.period,
      span = Math.max((to - from) / factor, SHORTEST_PERIOD_MS);
    const pivot = from + (x - MARGIN.left) * this.msAPixel;
    this.show(pivot - ((pivot - from) * span) / (to - from), span);
  }

  frameFixes(first, last) {
    const { time } = this.review,
      margin = Math.max((time[last] - time[first]) / 40, 5000);
    this.show(time[first] - margin, time[last] - time[first] + 2 * margin);
  }

  click(fix) {
    this.review.set({ selection: null, selected: fix, ...(fix !== null && { focus: [fix, fix] }) });
  }

  /** A drag selects a period, or moves an end of the selected one. */
  grab(x, _y, selects) {
    const { review } = this;
    const timeAt = (u) =>
      1000 * Math.round((this.period[0] + (u - MARGIN.left) * this.msAPixel) / 1000);
    const between = (anchor, u) => {
      const [time, until] = ascending(anchor, timeAt(u));
      return { time, until };
    };
    if (selects) {
      const spansTo = (u) =>
        review.shownTracks.map((track) => ({ track, ...between(timeAt(x), u) }));
      return (u) => review.set({ selection: { spans: spansTo(u) } });
    }
    if (!review.selection || review.selection.box) return null;
    const [{ time, until }] = review.selection.spans;
    const [toStart, toEnd] = [time, until].map((end) => Math.abs(this.xAt(end) - x));
    if (Math.min(toStart, toEnd) > PICK_PX) return null;
    return (u) => moveSelection(review, between(toStart < toEnd ? until : time, u));
  }

  paintBand(pen, { time, until }, colour) {
    const [left, right] = [time, until].map((end) =>
      clamp(this.xAt(end), MARGIN.left, this.width - MARGIN.right),
    );
    pen.fillStyle = colour;
    pen.fillRect(left, MARGIN.top, right - left, this.height - MARGIN.top - MARGIN.bottom);
  }

  /** Shade an animal's chosen periods, what lies beyond its deployment, and its new fixes. */
  paintPeriods(pen) {
    const { review } = this,
      { animal } = review;
    for (const { span, chosen } of endsOf(review, animal))
      this.paintBand(pen, span, chosen ? BANDS.remove : BANDS.proposed);
    for (const choice of review.choices) {
      if (choice.until !== null && choice.name === animal.name && isOnFixes(choice))
        this.paintBand(pen, choice, BANDS[choice.action]);
    }
    for (const span of review.newsIn([animal])) {
      const margin = 2 * this.msAPixel; // A single fix needs some width.
      this.paintBand(pen, { time: span.time - margin, until: span.until + margin }, BANDS.news);
    }
  }

  paintSelection(pen) {
    this.paintSelected(pen);
    const { spans, box } = this.review.selection;
    if (box) return;
    this.paintBand(pen, spans[0], SELECTED);
    pen.fillStyle = ACCENT;
    for (const x of [this.xAt(spans[0].time), this.xAt(spans[0].until)]) {
      if (!this.holds(x)) continue;
      strokeLine(pen, ACCENT, x, MARGIN.top, x, this.height - MARGIN.bottom);
      pen.fillRect(x - 4, this.height / 2 - 12, 8, 24);
    }
  }

  paint(pen, stride) {
    const { review } = this;
    if (review.animal) this.paintPeriods(pen);
    this.paintAxes(pen);
    const [from, to] = this.period,
      { shownTracks } = review;
    const times = review.time.subarray(shownTracks[0].start, shownTracks.at(-1).stop);
    const visible = times.reduce((count, time) => count + (time >= from && time <= to), 0);
    const size = clamp(80 / Math.sqrt(visible), 1.2, 4);
    for (const track of shownTracks) {
      pen.fillStyle = track.colour;
      pen.globalAlpha = review.standsOut(track) ? 0.85 : FADED;
      this.paintDots(pen, track, visible < DRAFT_FIXES ? 1 : stride, size);
    }
    this.paintMarkers(pen, stride, (fix) => [this.px(fix), this.py(fix)]);
  }

  paintAxes(pen) {
    const right = this.width - MARGIN.right,
      bottom = this.height - MARGIN.bottom;
    pen.fillStyle = SOFT;
    pen.fillText("Speed (m/s)", 12, 16);
    pen.textAlign = "right";
    const days = new Set(this.period.map((time) => sayTime(time).slice(0, 10)));
    pen.fillText(`${[...days].join(" to ")}, UTC`, right, 16);
    const decades = Math.ceil(16 / (this.yAt(0) - this.yAt(1)));
    for (let power = Math.ceil(this.slowest); power <= this.fastest; power += decades) {
      const y = Math.round(this.yAt(power)) + 0.5;
      strokeLine(pen, GRID, MARGIN.left, y, right, y);
      pen.fillText(sayCount(10 ** power), MARGIN.left - 7, y + 4);
    }
    pen.textAlign = "center";
    for (const [time, text] of timeTicks(...this.period, 85 * this.msAPixel)) {
      const x = Math.round(this.xAt(time)) + 0.5;
      strokeLine(pen, GRID, x, MARGIN.top, x, bottom);
      if (x < right - 18) pen.fillText(text, x, bottom + 15);
    }
  }
}

// The fixes, and everything that the reviewer has chosen or is looking at.
// A fix is its place in the columns, which are sorted by track and time.
// A span is { track, time, until }, and one fix if `until` is null.
// A choice is a line of the overrides file: { name, time, lon, lat, action, until }.

class Review extends EventTarget {
  animal = null; // The track on show, or null for all.
  hiddenClasses = new Set();
  selected = null;
  hovered = null;
  period = null; // The times that the chart is zoomed to.
  selecting = false; // Whether a drag selects, or pans.
  selection = null; // { spans }, with the `box` on the map or the `proposal` that they came from.
  reviewed = new Set(); // The names of animals.
  past = [];
  future = [];

  constructor(data) {
    super();
    this.data = data;
    // Fixes that are too many to draw still count.
    this.ledgers = [data.shown, data.hidden].map((fixes) => new Ledger(fixes, data.verdicts));
    [this.fixes] = this.ledgers;
    this.time = this.fixes.time;
    this.lon = summed(data.lon).map((value) => value / 10 ** data.decimals);
    this.lat = summed(data.lat).map((value) => value / 10 ** data.decimals);
    this.logSpeed = summed(data.speed).map((value) => value / data.speedSteps);

    this.tracks = data.tracks.map((name, number) => ({
      name,
      number,
      start: this.fixes.bounds[number],
      stop: this.fixes.bounds[number + 1],
      colour: data.trackColours[number % data.trackColours.length],
    }));
    this.named = new Map(this.tracks.map((track) => [track.name, track]));
    this.trackNumber = new Uint32Array(this.time.length);
    this.tracks.forEach(({ start, stop }, t) => this.trackNumber.fill(t, start, stop));
    this.earlier = data.earlier.map(([name, time, lon, lat, action, until]) => ({
      name,
      time,
      lon,
      lat,
      action,
      until,
    }));
    this.setChoices(this.earlier);
  }

  /** Change what is on show, and tell the views. */
  set(changes) {
    Object.assign(this, changes);
    this.dispatchEvent(new CustomEvent("change", { detail: changes }));
  }

  /** Call `listener` whenever one of the named things changes. */
  on(names, listener) {
    this.addEventListener("change", ({ detail }) => names.some((n) => n in detail) && listener());
  }

  get shownTracks() {
    return this.animal ? [this.animal] : this.tracks;
  }
  trackOf(fix) {
    return this.tracks[this.trackNumber[fix]];
  }
  classOf(fix) {
    return this.data.verdicts[this.fixes.verdict[fix]];
  }
  choiceOf(fix) {
    return this.choices[this.fixes.choice[fix]];
  }
  detail(name, fix) {
    const column = this.data.details[name];
    return column?.values[column.codes[fix]];
  }

  verdictOf(fix) {
    if (!this.choiceOf(fix)) return sayName(this.classOf(fix));
    if (!this.kept[fix]) return "removed by you";
    return this.fixes.judged[fix] === KEPT ? "kept by you" : "restored by you";
  }

  /** While the chart is zoomed, its period stands out: of the selected fix's track, if any. */
  standsOut(track) {
    return !this.period || this.selected === null || this.trackOf(this.selected) === track;
  }

  isInPeriod(fix) {
    return !this.period || (this.time[fix] >= this.period[0] && this.time[fix] <= this.period[1]);
  }

  isBold(fix) {
    return this.standsOut(this.trackOf(fix)) && this.isInPeriod(fix);
  }

  isShown(fix) {
    if (this.animal && this.trackOf(fix) !== this.animal) return false;
    return !this.hiddenClasses.has(this.classOf(fix));
  }

  /** The fixes that get a marker: all but those that are kept, and always were. */
  marked() {
    return this.touched.filter((fix) => this.isShown(fix));
  }

  /** Widen a run of fixes until it has `count` kept neighbours on each side. */
  withNeighbours(first, last, count) {
    const { start, stop } = this.trackOf(first);
    for (let left = count; left && first > start;) left -= this.kept[--first];
    for (let left = count; left && last < stop - 1;) left -= this.kept[++last];
    return [first, last];
  }

  spanOf(first, last = first) {
    const until = last > first ? this.time[last] : null;
    return { track: this.trackOf(first), time: this.time[first], until };
  }

  wholeOf(track) {
    return { track, time: this.data.openEnds.start, until: this.data.openEnds.end };
  }

  /** The span that a choice names on this page, if any. */
  locate(choice) {
    const span = { ...choice, track: this.named.get(choice.name) };
    if (!span.track) return null;
    const [fix, stop] = this.fixes.range(span);
    if (choice.until !== null || fix === stop) return span;
    const east = around(this.lon[fix] - choice.lon, 0) * Math.cos(choice.lat * RADIANS);
    const apartM = METRES_A_DEGREE * Math.hypot(east, this.lat[fix] - choice.lat);
    return apartM <= this.data.samePlaceM ? span : null;
  }

  /** Count the fixes of some spans: in all, by verdict, the doubtful, and those chosen to keep. */
  tally(spans) {
    const tally = { verdicts: this.data.verdicts.map(() => 0), doubtful: 0, keep: 0 };
    for (const ledger of this.ledgers) for (const span of spans) ledger.count(span, tally);
    Object.assign(tally, { fixes: 0, outlier: 0, remove: tally.verdicts[MANUAL] });
    this.data.verdicts.forEach(({ status }, n) => {
      tally[status] = (tally[status] ?? 0) + tally.verdicts[n];
      tally.fixes += tally.verdicts[n];
    });
    return tally;
  }

  tallyOf(tracks) {
    return this.tally(tracks.map((track) => this.wholeOf(track)));
  }

  apply(choices) {
    const spans = choices.map((choice) => this.locate(choice));
    for (const ledger of this.ledgers) {
      ledger.reset();
      spans.forEach((span, place) => span && ledger.apply(span, place));
    }
  }

  setChoices(choices) {
    this.apply(choices);
    const { verdict, judged } = this.fixes;
    this.kept = new Uint8Array(verdict.length).map((_, fix) => verdict[fix] === KEPT);
    this.touched = [];
    verdict.forEach((now, fix) => (now || judged[fix]) && this.touched.push(fix));
    this.set({ choices });
  }

  /** Replace the choices, in one step that can be undone. */
  change(choices) {
    this.past.push(this.choices);
    this.future = [];
    this.setChoices(choices);
  }

  /** Undo, from the past to the future, or redo. */
  travel(from, to) {
    if (!from.length) return;
    to.push(this.choices);
    this.setChoices(from.pop());
  }

  withdraw(choice) {
    this.change(this.choices.filter((other) => other !== choice));
  }

  /** Keep or remove spans, each by its `action`. What the detectors say already needs no line. */
  decide(spans, isOutdated = () => false) {
    const ofName = Map.groupBy(spans, ({ track }) => track.name);
    const isReplaced = ({ name, time, until }) =>
      ofName.get(name)?.some((s) => s.time <= time && (until ?? time) <= (s.until ?? s.time));
    const others = this.choices.filter((choice) => !isReplaced(choice) && !isOutdated(choice));
    this.apply(others);
    const needed = spans.filter((span) => {
      const { kept, fixes } = this.tally([span]);
      return span.action === "keep" ? kept < fixes : kept > 0;
    });
    const lines = needed.map(({ track, time, until, action }) => {
      const fix = this.fixes.firstFrom(track, time);
      const [lon, lat] = until === null ? [this.lon[fix], this.lat[fix]] : [null, null];
      return { name: track.name, time, lon, lat, action, until };
    });
    this.change([...others, ...lines]);
  }
}

// The fixes, and everything that the reviewer has chosen or is looking at.
// A fix is its place in the columns, which are sorted by track and time.
// A span is { track, time, until }, and one fix if `until` is null.
// A choice is a line of the overrides file. That of a start date is the period from the date on,
// and that of an end date the period up to it.

const CHOICE_FIELDS = ["name", "time", "lon", "lat", "action", "until", "seen"];

class Review extends EventTarget {
  animal = null; // The track on show, or null for all.
  hiddenClasses = new Set();
  selected = null;
  hovered = null;
  period = null; // The times that the chart is zoomed to.
  selecting = false; // Whether a drag selects, or pans.
  selection = null; // { spans }, with the `box` on the map that they came from, if any.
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

    const notes = Map.groupBy(data.notes, ({ track }) => track);
    this.tracks = data.tracks.map((name, number) => ({
      name,
      number,
      start: this.fixes.bounds[number],
      stop: this.fixes.bounds[number + 1],
      middle: data.middles[number], // Fixes off the animal belong to the start or end, by this.
      notes: notes.get(name) ?? [],
      colour: data.trackColours[number % data.trackColours.length],
    }));
    this.named = new Map(this.tracks.map((track) => [track.name, track]));
    this.trackNumber = new Uint32Array(this.time.length);
    this.tracks.forEach(({ start, stop }, t) => this.trackNumber.fill(t, start, stop));
    const toChoice = (row) => Object.fromEntries(CHOICE_FIELDS.map((field, n) => [field, row[n]]));
    this.earlier = data.earlier.map(toChoice);
    this.file = new ChoicesFile(this);
    this.applied = new Set(this.earlier.map(this.file.line));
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
    return this.fixes.dated[fix] === KEPT ? "kept by you" : "restored by you";
  }

  /** Whether a choice would change the results, and the run was not given it. */
  isPending(choice) {
    return !isTick(choice) && !this.applied.has(this.file.line(choice));
  }

  badge(choice) {
    return choice && this.isPending(choice) ? badge("pending") : "";
  }

  isReviewed(track) {
    return this.news.get(track)?.length === 0;
  }

  newsIn(tracks) {
    return tracks.flatMap((track) => this.news.get(track) ?? []);
  }

  /** Call `visit` with the ledger and the place of each fix, drawn or not, in order of time. */
  eachFix({ number }, visit) {
    const [shown, hidden] = this.ledgers;
    let other = hidden.bounds[number];
    const visitHidden = (before) => {
      while (other < hidden.bounds[number + 1] && hidden.time[other] < before)
        visit(hidden, other++);
    };
    for (let fix = shown.bounds[number]; fix < shown.bounds[number + 1]; fix++) {
      visitHidden(shown.time[fix]);
      visit(shown, fix);
    }
    visitHidden(Infinity);
  }

  /** While the chart is zoomed, its period stands out: of the selected fix's track, if any. */
  standsOut(track) {
    return !this.period || this.selected === null || this.trackOf(this.selected) === track;
  }

  /** With a whole animal on show, its new fixes stand out. */
  get newFixes() {
    return (this.news.get(this.animal) ?? []).filter(({ label }) => label === "new");
  }

  isBold(fix) {
    const holds = ({ time, until }) => this.time[fix] >= time && this.time[fix] <= until;
    if (!this.period) return !this.newFixes.length || this.newFixes.some(holds);
    const [time, until] = this.period;
    return this.standsOut(this.trackOf(fix)) && holds({ time, until });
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
    return this.metresTo(fix, choice) <= this.data.samePlaceM ? span : null;
  }

  /** Along a great circle. */
  metresTo(fix, { lon, lat }) {
    const haversine = (degrees) => Math.sin((degrees * RADIANS) / 2) ** 2;
    const across = Math.cos(lat * RADIANS) * Math.cos(this.lat[fix] * RADIANS);
    const sum = haversine(lat - this.lat[fix]) + across * haversine(lon - this.lon[fix]);
    return (2 * Math.asin(Math.sqrt(Math.min(sum, 1))) * METRES_A_DEGREE) / RADIANS;
  }

  /** Count the fixes of some spans: in all, by verdict, the doubtful, and the restored. */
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
    const dates = spans.filter((span) => span && isDate(span));
    this.dates = [...new Map(dates.map((date) => [date.action + date.name, date])).values()];
    for (const ledger of this.ledgers) ledger.apply(this.dates, spans);
  }

  /** Return what `look` finds under other choices, which are not made. */
  under(choices, look) {
    this.apply(choices);
    const found = look();
    this.apply(this.choices);
    return found;
  }

  setChoices(choices) {
    this.apply(choices);
    const { verdict, dated } = this.fixes;
    this.kept = new Uint8Array(verdict.length).map((_, fix) => verdict[fix] === KEPT);
    this.touched = [];
    verdict.forEach((now, fix) => (now || dated[fix]) && this.touched.push(fix));
    this.news = new Map(); // Of each track that has a tick.
    for (const tick of choices.filter(isTick)) {
      const track = this.named.get(tick.name);
      if (track) this.news.set(track, newsOf(this, track, tick));
    }
    this.withdrawn = this.file.without(this.earlier, choices).filter((choice) => !isTick(choice));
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

  decide(spans, action) {
    this.change((action === "keep" ? restoring : removing)(this, spans));
  }

  tick(track, isReviewed) {
    const others = this.choices.filter((choice) => !isTick(choice) || choice.name !== track.name);
    this.change(isReviewed ? [...others, tickFor(this, track)] : others);
  }
}

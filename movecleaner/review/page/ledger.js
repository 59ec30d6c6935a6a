// Fixes in order of track and time, and their verdicts under a list of choices.
// The rules are those of cleaning/overrides/.

const [KEPT, MANUAL, OFF_ANIMAL, OUTSIDE] = [0, 1, 2, 3]; // Places in the list of verdicts.
const DATES = { start: "deploy-on", end: "deploy-off" };

const isOnFixes = ({ action }) => action === "keep" || action === "remove";
const isDate = ({ action }) => action === DATES.start || action === DATES.end;

class Ledger {
  constructor({ sizes, time, verdict, off, doubtful }, verdicts) {
    this.verdicts = verdicts;
    this.bounds = [0, ...summed(sizes)];
    this.time = summed(time);
    this.judged = Uint16Array.from(verdict); // What the detectors say, if it is on the animal.
    this.off = summed(off);
    this.isDoubtful = new Uint8Array(time.length);
    for (const fix of summed(doubtful)) this.isDoubtful[fix] = 1;
    this.dated = this.judged.slice(); // The verdicts under the reviewer's dates alone.
    this.verdict = this.judged.slice();
    this.choice = new Int32Array(time.length); // The place of the choice that decides, or -1.
  }

  /** A track's first fix at `time` or after. */
  firstFrom(track, time) {
    let [low, high] = [this.bounds[track.number], this.bounds[track.number + 1]];
    while (low < high) {
      const middle = (low + high) >> 1;
      this.time[middle] < time ? (low = middle + 1) : (high = middle);
    }
    return low;
  }

  /** The start and the stop of the fixes in a span of time, with both its ends. */
  range({ track, time, until }) {
    return [this.firstFrom(track, time), this.firstFrom(track, (until ?? time) + 1)];
  }

  /** Take the spans of the dates in force, and of all the choices in their order. */
  apply(dates, spans) {
    const { dated, judged } = this;
    dated.set(judged);
    for (const fix of this.off) dated[fix] = OFF_ANIMAL;
    for (const { track, action } of dates) {
      const middle = this.firstFrom(track, track.middle),
        end = this.bounds[track.number + (action === DATES.end)];
      const first = Math.min(middle, end);
      dated.set(judged.subarray(first, Math.max(middle, end)), first);
    }
    for (const date of dates) {
      const [start, stop] = this.range(date);
      dated.fill(OUTSIDE, this.bounds[date.track.number], start);
      dated.fill(OUTSIDE, stop, this.bounds[date.track.number + 1]);
    }
    this.verdict.set(dated);
    this.choice.fill(-1);
    spans.forEach((span, place) => span && isOnFixes(span) && this.choose(span, place));
  }

  choose(span, place) {
    const [start, stop] = this.range(span),
      keeps = span.action === "keep";
    for (let fix = start; fix < stop; fix++) {
      const { status } = this.verdicts[this.dated[fix]];
      if (this.dated[fix] === OUTSIDE) continue;
      if (span.until === null || status === "kept" || status === "outlier") {
        [this.verdict[fix], this.choice[fix]] = [keeps ? KEPT : MANUAL, place];
      } else if (status === "off_animal") {
        this.verdict[fix] = keeps ? this.judged[fix] : OFF_ANIMAL;
        this.choice[fix] = this.verdict[fix] === KEPT ? place : -1;
      }
    }
  }

  /** Add the fixes of a span to `tally`. */
  count(span, tally) {
    const [start, stop] = this.range(span);
    for (let fix = start; fix < stop; fix++) {
      const verdict = this.verdict[fix];
      tally.verdicts[verdict]++;
      if (verdict !== KEPT) continue;
      tally.doubtful += this.isDoubtful[fix];
      tally.keep += this.dated[fix] !== KEPT;
    }
  }
}

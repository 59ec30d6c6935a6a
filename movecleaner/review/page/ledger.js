// Fixes in order of track and time, and their verdicts under a list of choices.
// The rules are those of cleaning/overrides.py.

const KEPT = 0, // Places in the list of verdicts.
  MANUAL = 1;

class Ledger {
  constructor({ sizes, time, verdict, doubtful }, verdicts) {
    this.verdicts = verdicts;
    this.bounds = [0, ...summed(sizes)];
    this.time = summed(time);
    this.judged = Uint16Array.from(verdict); // What the detectors said.
    this.isDoubtful = new Uint8Array(time.length);
    for (const fix of summed(doubtful)) this.isDoubtful[fix] = 1;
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

  reset() {
    this.verdict.set(this.judged);
    this.choice.fill(-1);
  }

  apply(span, place) {
    const [start, stop] = this.range(span),
      verdict = span.action === "keep" ? KEPT : MANUAL;
    for (let fix = start; fix < stop; fix++) {
      const { status } = this.verdicts[this.judged[fix]];
      const isJudged = status === "kept" || status === "outlier";
      const applies =
        span.until === null || isJudged || (status === "off_animal" && verdict === KEPT);
      if (!applies && status !== "off_animal") continue;
      this.verdict[fix] = applies ? verdict : this.judged[fix];
      this.choice[fix] = applies ? place : -1;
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
      tally.keep += this.judged[fix] !== KEPT;
    }
  }
}

// The lists beside the map. A row is a fix, a run that went for one reason, or a choice.
// Its item is { first, last }, the fixes that it shows, or has the `choice` too.

const ROWS_AT_ONCE = 100;
const EMPTY = {
  removed: "Nothing was removed here.",
  suspects: "No kept fix here is in doubt.",
  chosen: "Remove or restore a fix, a period or an area, and it will be listed here.",
};

class FixList {
  tab = "removed";

  constructor(element, review) {
    this.review = review;
    this.tabs = element.querySelectorAll("#tabs button");
    this.scroller = element.querySelector("#list");
    this.body = this.scroller.querySelector("tbody");
    for (const button of this.tabs) button.onclick = () => ((this.tab = button.value), this.fill());
    this.scroller.onscroll = () => {
      const { scrollTop, clientHeight, scrollHeight } = this.scroller;
      if (scrollTop + 2 * clientHeight > scrollHeight) this.extend(ROWS_AT_ONCE);
    };
    review.on(["animal", "hiddenClasses"], () => this.fill());
    review.on(["choices"], () => this.refill());
  }

  /** Restored outliers stay listed, so that the choice can be taken back. */
  removed() {
    const { review } = this,
      items = [];
    const { judged, verdict } = review.fixes;
    let lastCause;
    for (const fix of review.marked()) {
      const isManual = verdict[fix] === MANUAL;
      if (!isManual && review.data.verdicts[judged[fix]].status !== "outlier") continue;
      const choice = isManual ? review.choiceOf(fix) : undefined,
        cause = choice ?? review.detail("reason", fix);
      const follows = items.at(-1)?.last === fix - 1 && fix > review.trackOf(fix).start;
      if (cause && cause === lastCause && (choice || follows)) items.at(-1).last = fix;
      else items.push({ first: fix, last: fix, choice });
      lastCause = cause;
    }
    return items;
  }

  suspects() {
    const { data, animal } = this.review;
    return data.suspects
      .filter((fix) => !animal || this.review.trackOf(fix) === animal)
      .map((fix) => ({ first: fix, last: fix }));
  }

  chosen() {
    const { review } = this;
    return review.choices
      .filter(
        ({ name }) => !review.animal || review.tracks.length === 1 || name === review.animal.name,
      )
      .map((choice) => {
        const span = review.locate(choice);
        const [first, stop] = span ? review.fixes.range(span) : [0, 0];
        return { first, last: stop - 1, choice };
      })
      .reverse();
  }

  fill(rows = ROWS_AT_ONCE) {
    this.items = this[this.tab]();
    this.body.replaceChildren();
    this.scroller.scrollTop = 0;
    this.scroller.querySelector(".hint").textContent = this.items.length ? "" : EMPTY[this.tab];
    this.extend(rows);
    const { outlier, doubtful } = this.review.tallyOf(this.review.shownTracks);
    const counts = { removed: outlier, suspects: doubtful, chosen: this.chosen().length };
    for (const button of this.tabs) {
      button.ariaPressed = button.value === this.tab;
      button.lastElementChild.textContent = sayCount(counts[button.value]);
    }
  }

  /** After a choice, the list stays where it is, and so does the keyboard. */
  refill() {
    const { scrollTop } = this.scroller,
      { rows } = this.body;
    const focused = [...rows].findIndex((row) => row.contains(document.activeElement));
    this.fill(Math.max(rows.length, ROWS_AT_ONCE));
    this.scroller.scrollTop = scrollTop;
    rows[Math.min(focused, rows.length - 1)]?.focus({ preventScroll: true });
  }

  extend(rows) {
    const start = this.body.rows.length;
    this.body.append(...this.items.slice(start, start + rows).map((item) => this.row(item)));
  }

  isCurrent({ first, last }) {
    const { selected } = this.review;
    return selected !== null && selected >= first && selected <= last;
  }

  highlight() {
    [...this.body.rows].forEach((row, n) => (row.ariaCurrent = this.isCurrent(this.items[n])));
    const row = this.body.querySelector("[aria-current=true]"),
      { scroller } = this;
    if (!row) return;
    const least = row.offsetTop + row.offsetHeight - scroller.clientHeight;
    scroller.scrollTop = clamp(scroller.scrollTop, least, row.offsetTop);
  }

  row(item) {
    const { review } = this,
      { first, last } = item;
    const { look, name, when, verdict, why, isChosen, label, act } = item.choice
      ? describeChoice(review, item.choice)
      : describeFixes(review, first, last);
    const button = make("button", { tabIndex: -1 }, label);
    const row = make(
      "tr",
      { tabIndex: 0, className: isChosen ? "changed" : "", ariaCurrent: this.isCurrent(item) },
      make(
        "td",
        {},
        look ? swatch(look) : "",
        make("b", {}, name),
        " ",
        make("time", {}, when),
        make("p", {}, make("em", {}, verdict), why ? ` · ${why}` : ""),
      ),
      make("td", {}, button),
    );
    button.onclick = (event) => {
      event.stopPropagation();
      row.focus({ preventScroll: true });
      act();
    };
    row.onclick = () => {
      row.focus({ preventScroll: true });
      if (last >= first) review.set({ selection: null, selected: first, focus: [first, last] });
    };
    row.onkeydown = (event) => {
      const target = {
        ArrowDown: row.nextElementSibling,
        ArrowUp: row.previousElementSibling,
        Enter: button,
      }[event.key];
      if (target) (event.preventDefault(), target.click());
    };
    return row;
  }
}

function describeChoice(review, choice) {
  const { name, time, until, action } = choice,
    { start, end } = review.data.openEnds;
  const span = review.locate(choice),
    fixes = span ? review.tally([span]).fixes : 0;
  const [from, to] = [time, until].map((ms) => sayTime(ms).slice(0, 16));
  const period = `${time === start ? "start" : from} to ${until === end ? "end" : to}`;
  return {
    look: action === "keep" ? RESTORED : review.data.verdicts[MANUAL],
    name,
    when: until === null ? sayTime(time) : period,
    verdict: action === "keep" ? "restored by you" : "removed by you",
    why: fixes ? sayMany(fixes, "fix") : "it matches no fix on this page",
    isChosen: true,
    label: "Withdraw",
    act: () => review.withdraw(choice),
  };
}

function describeFixes(review, first, last) {
  const span = review.spanOf(first, last),
    { kept, fixes } = review.tally([span]);
  const isPartly = kept > 0 && kept < fixes,
    isChosen = Boolean(review.choiceOf(first)) || isPartly;
  const isSuspect = review.kept[first] && !isChosen;
  const doubt = review.fixes.isDoubtful[first]
    ? sayChance(review, first)
    : listed("close call", sayChance(review, first));
  const verb = kept < fixes ? "Restore" : "Remove";
  return {
    look: isSuspect ? null : lookOf(review, first),
    name: span.track.name,
    when: sayTime(span.time),
    verdict: isPartly
      ? `${kept} of ${fixes} restored by you`
      : isSuspect
        ? doubt
        : review.verdictOf(first),
    why:
      review.detail("reason", first) ||
      listed(`${saySpeed(review, first)} from the kept fix before`, sayReport(review, first)),
    isChosen,
    label: isChosen && !isPartly ? "Undo" : verb + (fixes > 1 ? ` ${sayCount(fixes)}` : ""),
    act: () => review.decide([{ ...span, action: kept < fixes ? "keep" : "remove" }]),
  };
}

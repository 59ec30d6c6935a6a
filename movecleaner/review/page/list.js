// The lists beside the map. A row is a fix, a run that went for one reason, or a choice.
// Its item is { first, last }, the fixes that it shows, with any `choice` or `news`; or a heading.

const ROWS_AT_ONCE = 100;
const EMPTY = {
  news: "Nothing here has changed since it was reviewed.",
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
    review.on(["hiddenClasses"], () => this.fill());
    review.on(["animal"], () => {
      const hasNews = review.newsIn(review.shownTracks).length > 0;
      if (hasNews || this.tab === "news") this.tab = hasNews ? "news" : "removed";
      this.fill();
    });
    review.on(["choices"], () => this.refill());
  }

  /** Each stretch of new fixes, with its outliers and doubtful fixes, and each changed verdict. */
  news() {
    const { review } = this,
      { isDoubtful, judged } = review.fixes;
    const doubtful = this.suspects().filter(
      ({ first }) => isDoubtful[first] && judged[first] === KEPT,
    );
    const listed = [...this.removed(), ...doubtful].sort((a, b) => a.first - b.first);
    return review.newsIn(review.shownTracks).flatMap((news) => {
      const [first, stop] = review.fixes.range(news),
        item = { first, last: stop - 1 };
      if (news.label !== "new") return stop - first < news.count ? { ...item, news } : item;
      return [{ ...item, news }, ...listed.filter((one) => one.first >= first && one.first < stop)];
    });
  }

  /** Restored outliers stay listed, so that the choice can be taken back. */
  removed() {
    const { review } = this,
      items = [];
    const { dated, verdict } = review.fixes;
    const isOutlier = (code) => review.data.verdicts[code].status === "outlier";
    let lastCause;
    for (const fix of review.marked()) {
      const isManual = verdict[fix] === MANUAL;
      if (!isOutlier(verdict[fix]) && !isOutlier(dated[fix])) continue;
      const choice = isManual ? review.choiceOf(fix) : undefined,
        cause = choice ?? review.detail("outlier_reason", fix);
      const follows = items.at(-1)?.last === fix - 1 && fix > review.trackOf(fix).start;
      if (cause && cause === lastCause && (choice || follows)) items.at(-1).last = fix;
      else items.push({ first: fix, last: fix, choice });
      lastCause = cause;
    }
    return items;
  }

  /** The doubtful fixes, of which a restored outlier is one, then the closest other calls. */
  suspects() {
    const { data, animal, fixes, touched, kept } = this.review;
    const restored = touched.filter(
      (fix) => kept[fix] && fixes.isDoubtful[fix] && fixes.judged[fix] !== KEPT,
    );
    const items = [...restored, ...data.suspects]
      .filter((fix) => !animal || this.review.trackOf(fix) === animal)
      .filter((fix) => fixes.dated[fix] === KEPT || fixes.verdict[fix] === KEPT)
      .map((fix) => ({ first: fix, last: fix }));
    const close = items.findIndex(({ first }) => !fixes.isDoubtful[first]);
    return close < 0 ? items : items.toSpliced(close, 0, { heading: "Close calls, not counted" });
  }

  /** What the run applied stays listed when it is withdrawn, until the next run. */
  chosen() {
    const { review } = this;
    const isShown = (choice) =>
      !isTick(choice) &&
      (!review.animal || review.tracks.length === 1 || choice.name === review.animal.name);
    const itemsOf = (choices) =>
      choices.filter(isShown).map((choice) => {
        const span = spanOfChoice(review, choice);
        const [first, stop] = span ? review.fixes.range(span) : [0, 0];
        return { first, last: stop - 1, choice };
      });
    const withdrawn = itemsOf(review.withdrawn),
      heading = withdrawn.length ? [{ heading: "Withdrawn, but applied in this run" }] : [];
    return [...itemsOf(review.choices).reverse(), ...heading, ...withdrawn];
  }

  fill(rows = ROWS_AT_ONCE) {
    this.items = this[this.tab]();
    this.body.replaceChildren();
    this.scroller.scrollTop = 0;
    this.scroller.querySelector(".hint").textContent = this.items.length ? "" : EMPTY[this.tab];
    this.extend(rows);
    const { review } = this,
      { outlier, doubtful } = review.tallyOf(review.shownTracks),
      inForce = new Set(review.choices);
    const counts = {
      news: countNews(review, review.shownTracks),
      removed: outlier,
      suspects: doubtful,
      chosen: this.chosen().filter(({ choice }) => inForce.has(choice)).length,
    };
    for (const button of this.tabs) {
      button.hidden = button.value === "news" && !counts.news && this.tab !== "news";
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
    if (item.heading)
      return make("tr", { className: "heading" }, make("td", { colSpan: 2 }, item.heading));
    const { look, name, when, mark, verdict, why, isChosen, label, act } = item.choice
      ? describeChoice(review, item.choice)
      : item.news
        ? describeNews(review, item.news, () => row.click())
        : describeFixes(review, first, last);
    const button = make("button", { tabIndex: -1 }, label);
    const head = [look ? swatch(look) : "", make("b", {}, name), " ", make("time", {}, when), mark];
    const text = make("p", {}, make("em", {}, verdict), why ? ` · ${why}` : "");
    const state = { className: isChosen ? "changed" : "", ariaCurrent: this.isCurrent(item) };
    const cells = [make("td", {}, ...head, text), make("td", {}, button)];
    const row = make("tr", { tabIndex: 0, ...state }, ...cells);
    button.onclick = (event) => {
      event.stopPropagation();
      row.focus({ preventScroll: true });
      act();
    };
    row.onclick = () => {
      row.focus({ preventScroll: true });
      const selected = item.news ? null : first;
      if (last >= first) review.set({ selection: null, selected, focus: [first, last] });
    };
    row.onkeydown = (event) => {
      const beside = (way) => (row[way]?.className === "heading" ? row[way][way] : row[way]);
      const target = {
        ArrowDown: beside("nextElementSibling"),
        ArrowUp: beside("previousElementSibling"),
        Enter: event.repeat ? null : button,
      }[event.key];
      if (target) (event.preventDefault(), target.click());
    };
    return row;
  }
}

/** The fixes that a choice is about: for a date, those beyond it. */
function spanOfChoice(review, choice) {
  const span = review.locate(choice),
    side = Object.keys(DATES).find((one) => DATES[one] === choice.action);
  return span && side ? beyond(review, span.track, side, choice[OPEN_KEY[side]]) : span;
}

function sayPeriod(review, { time, until }) {
  const say = (ms) => review.file.writeTime(ms, (one) => sayTime(one).slice(0, 16));
  return until === null || until === time ? sayTime(time) : `${say(time)} to ${say(until)}`;
}

function describeChoice(review, choice) {
  const span = spanOfChoice(review, choice),
    fixes = sayMany(span ? review.tally([span]).fixes : 0, "fix");
  const isWithdrawn = review.withdrawn.includes(choice);
  const [look, verdict] = {
    keep: [RESTORED, "restored by you"],
    remove: [review.data.verdicts[MANUAL], "removed by you"],
    [DATES.start]: [review.data.verdicts[OUTSIDE], "your start date"],
    [DATES.end]: [review.data.verdicts[OUTSIDE], "your end date"],
  }[choice.action];
  const isStray = !span || (!isDate(choice) && !review.tally([span]).fixes);
  return {
    look,
    name: choice.name,
    when: sayPeriod(review, choice),
    mark: isWithdrawn ? badge("pending") : review.badge(choice),
    verdict: isWithdrawn ? "withdrawn" : verdict,
    why: isStray ? "it matches no fix here" : isDate(choice) ? `leaves out ${fixes}` : fixes,
    isChosen: !isWithdrawn,
    label: isWithdrawn ? "Put back" : "Withdraw",
    act: () => (isWithdrawn ? review.change([...review.choices, choice]) : review.withdraw(choice)),
  };
}

function describeNews(review, news, act) {
  const { fixes, outlier, doubtful, off_animal } = review.tally([news]);
  return {
    name: news.track.name,
    when: sayPeriod(review, news),
    mark: badge(news.label),
    verdict: sayMany(news.count, "fix") + (news.count < fixes ? ` among ${sayCount(fixes)}` : ""),
    why: listed(
      `${sayCount(outlier)} removed`,
      `${sayCount(doubtful)} doubtful`,
      off_animal && `${sayCount(off_animal)} off the animal`,
    ),
    label: "Show",
    act,
  };
}

function describeFixes(review, first, last) {
  const span = review.spanOf(first, last),
    { kept, fixes } = review.tally([span]);
  const isPartly = kept > 0 && kept < fixes,
    isChosen = Boolean(review.choiceOf(first)) || isPartly;
  const isSuspect = review.kept[first] && !isChosen;
  const news = review.newsIn([span.track]).find((s) => s.time <= span.time && span.time <= s.until);
  const verb = kept < fixes ? "Restore" : "Remove";
  return {
    look: isSuspect ? null : lookOf(review, first),
    name: span.track.name,
    when: sayTime(span.time),
    mark: review.badge(review.choiceOf(first)) || (news ? badge(news.label) : ""),
    verdict: isPartly
      ? `${kept} of ${fixes} restored by you`
      : isSuspect
        ? sayChance(review, first) || "kept"
        : review.verdictOf(first),
    why:
      sayWhy(review, first) ||
      listed(`${saySpeed(review, first)} from the kept fix before`, sayReport(review, first)),
    isChosen,
    label: isChosen && !isPartly ? "Undo" : verb + (fixes > 1 ? ` ${sayCount(fixes)}` : ""),
    act: () => review.decide([span], kept < fixes ? "keep" : "remove"),
  };
}

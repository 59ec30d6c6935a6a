// The lists beside the map. An item is a span (some fixes, a choice or news), or a heading's text.

const ROWS_AT_ONCE = 100;
const LISTS = {
  news: [newsItems, "Nothing here has changed since it was reviewed."],
  removed: [removedItems, "Nothing was removed here."],
  suspects: [suspectItems, "No kept fix here is in doubt."],
  chosen: [
    chosenItems,
    "Remove or restore a fix, a period or an area, and it will be listed here.",
  ],
};
const list = {
  tab: "removed",
  items: [],
  box: byId("list"),
  body: byId("list").querySelector("tbody"),
};

const shownNews = () => shownTracks().flatMap(({ news }) => news);
const isOfShown = ({ name }) =>
  !review.animal || tracks.length === 1 || name === review.animal.name;
const titled = (heading, items) => (items.length ? [heading, ...items] : []);

/** Each stretch of new fixes, with its outliers and doubtful fixes, and each changed verdict. */
function newsItems() {
  const doubtful = suspectItems().filter((fix) => fix.isDoubtful && fix.judged === KEPT);
  const items = byName([...removedItems(), ...doubtful].sort((a, b) => a.time - b.time));
  return shownNews().flatMap((news) => {
    if (isNew(news))
      return [news, ...(items.get(news.name) ?? []).filter((i) => overlaps(news, i))];
    return drawnIn(news).length < news.count ? news : spanOf(drawnIn(news));
  });
}

/** A row for each run that went for one reason. Restored outliers stay listed, for Undo. */
function removedItems() {
  const causeOf = (fix) => {
    if (!(isOutlier(fix.verdict) || isOutlier(fix.dated)) || !isVisible(fix)) return null;
    return fix.verdict === MANUAL ? fix.choice : (detail(fix, "outlier_reason") ?? fix);
  };
  const runs = shownTracks().flatMap(({ drawn }) => runsOf(drawn, causeOf));
  return [...new Set(runs.map((run) => (run[0].verdict === MANUAL ? run[0].choice : spanOf(run))))];
}

/** The doubtful fixes, of which a restored outlier is one, then the closest other calls. */
function suspectItems() {
  const restored = shownFixes().filter(
    (fix) => isKept(fix) && fix.isDoubtful && fix.judged !== KEPT,
  );
  const suspects = data.suspects.map((row) => everyDrawn[row]).filter(isOfShown);
  const fixes = [...restored, ...suspects.filter((fix) => fix.dated === KEPT || isKept(fix))];
  const close = fixes.filter((fix) => !fix.isDoubtful);
  return [...fixes.filter((fix) => fix.isDoubtful), ...titled("Close calls, not counted", close)];
}

/** What the run applied stays listed when it is withdrawn, until the next run. */
function chosenItems() {
  const withdrawn = titled(
    "Withdrawn, but applied in this run",
    review.withdrawn.filter(isOfShown),
  );
  return [...withoutTicks(review.choices).filter(isOfShown).reverse(), ...withdrawn];
}

function fillList(rows = ROWS_AT_ONCE) {
  const [itemsOf, ifEmpty] = LISTS[list.tab];
  list.items = itemsOf();
  list.body.replaceChildren(...list.items.slice(0, rows).map(rowOf));
  list.box.scrollTop = 0;
  list.box.querySelector(".hint").textContent = list.items.length ? "" : ifEmpty;
  const { outlier: removed, doubtful: suspects } = tally(shownTracks());
  const chosen = withoutTicks(review.choices).filter(isOfShown).length;
  const counts = { news: sum(shownNews(), "count"), removed, suspects, chosen };
  for (const tab of byId("tabs").children) {
    tab.hidden = tab.value === "news" && !counts.news && list.tab !== "news";
    tab.ariaPressed = tab.value === list.tab;
    tab.lastElementChild.textContent = sayCount(counts[tab.value]);
    tab.onclick = () => ((list.tab = tab.value), fillList());
  }
}

list.box.onscroll = () => {
  const { scrollTop, clientHeight, scrollHeight } = list.box;
  const more = list.items.slice(list.body.rows.length, list.body.rows.length + ROWS_AT_ONCE);
  if (scrollTop + 2 * clientHeight > scrollHeight) list.body.append(...more.map(rowOf));
};
onChange(["animal"], () => {
  if (shownNews().length) list.tab = "news";
  else if (list.tab === "news") list.tab = "removed";
});
onChange(["animal", "hiddenVerdicts"], () => fillList());
// After a choice, the list stays where it is, and so does the keyboard.
onChange(["choices"], () => {
  const { scrollTop } = list.box;
  const { rows } = list.body;
  const focused = [...rows].findIndex((row) => row.contains(document.activeElement));
  fillList(Math.max(rows.length, ROWS_AT_ONCE));
  list.box.scrollTop = scrollTop;
  rows[Math.min(focused, rows.length - 1)]?.focus({ preventScroll: true });
});
onChange(["selected"], () => {
  for (const row of list.body.rows) row.ariaCurrent = row.isCurrent?.() ?? false;
  const row = list.body.querySelector("[aria-current=true]");
  const least = row && row.offsetTop + row.offsetHeight - list.box.clientHeight;
  if (row) list.box.scrollTop = clamp(list.box.scrollTop, least, row.offsetTop);
});

function rowOf(item) {
  if (typeof item === "string")
    return make("tr", { className: "heading" }, make("td", { colSpan: 2 }, item));
  const describe = item.action ? describeChoice : item.label ? describeNews : describeFixes;
  const { span = item, look, when, mark, verdict, why, isChosen, label, act } = describe(item);
  const action = button(label, act, { tabIndex: -1 });
  const head = [
    look ? swatch(look) : "",
    make("b", {}, item.name),
    " ",
    make("time", {}, when),
    mark,
  ];
  const text = make("p", {}, make("em", {}, verdict), why ? ` · ${why}` : "");
  const cells = [make("td", {}, ...head, text), make("td", {}, action)];
  const row = make("tr", { tabIndex: 0, className: isChosen ? "changed" : "" }, ...cells);
  row.isCurrent = () => Boolean(review.selected && covers(span, review.selected));
  row.ariaCurrent = row.isCurrent();
  // Before the button acts, so that the list knows where the keyboard is when it is filled anew.
  row.addEventListener("click", () => row.focus({ preventScroll: true }), { capture: true });
  row.onclick = ({ target }) => {
    const [first] = drawnIn(span);
    if ((target === action && act) || !first) return;
    update({ selection: null, selected: item.label ? null : first });
    zoomTo(span);
  };
  row.onkeydown = (event) => {
    const beside = (way) => (row[way]?.className === "heading" ? row[way][way] : row[way]);
    const target = {
      ArrowDown: beside("nextElementSibling"),
      ArrowUp: beside("previousElementSibling"),
      Enter: event.repeat ? null : action,
    }[event.key];
    if (target) (event.preventDefault(), target.click());
  };
  return row;
}

function sayPeriod(span) {
  if (lastOf(span) === span.time) return sayTime(span.time);
  return `${writeTime(span.time, sayMinute)} to ${writeTime(span.until, sayMinute)}`;
}

function describeChoice(choice) {
  const [look, verdict, side] = {
    keep: [RESTORED, "restored by you"],
    remove: [MANUAL, "removed by you"],
    [DATES.start]: [OUTSIDE, "your start date", "start"],
    [DATES.end]: [OUTSIDE, "your end date", "end"],
  }[choice.action];
  const dates = side && trackOf(choice);
  const span = dates ? beyond(choice, side, choice[KEY_OF_SIDE[side]]) : choice;
  const { length } = fixesIn(span);
  const fixes = sayMany(length, "fix");
  const why = dates ? `leaves out ${fixes}` : length ? fixes : "it matches no fix here";
  const about = { span, look, why, when: sayPeriod(choice) };
  if (review.withdrawn.includes(choice)) {
    const mark = badge("pending", "pending");
    return { ...about, mark, verdict: "withdrawn", label: "Put back", act: () => putBack(choice) };
  }
  const act = () => change(review.choices.filter((other) => other !== choice));
  return { ...about, mark: pendingBadge(choice), verdict, isChosen: true, label: "Withdraw", act };
}

function describeNews(news) {
  const { fixes, outlier, doubtful, off_animal } = tally([news]);
  const among = news.count < fixes ? ` among ${sayCount(fixes)}` : "";
  const off = off_animal && `${sayCount(off_animal)} off the animal`;
  return {
    when: sayPeriod(news),
    mark: badge(news.label),
    verdict: sayMany(news.count, "fix") + among,
    why: listed(`${sayCount(outlier)} removed`, `${sayCount(doubtful)} doubtful`, off),
    label: "Show",
  };
}

function describeFixes(span) {
  const [first] = drawnIn(span);
  const { kept, fixes } = tally([span]);
  const isPartly = kept > 0 && kept < fixes;
  const isChosen = Boolean(first.choice) || isPartly;
  const isSuspect = isKept(first) && !isChosen;
  const verdict = (isSuspect && sayChance(first)) || sayVerdict(first);
  const verb = (kept < fixes ? "Restore" : "Remove") + (fixes > 1 ? ` ${sayCount(fixes)}` : "");
  const news = trackOf(span).news.find((one) => covers(one, first));
  return {
    look: isSuspect ? null : lookOf(first),
    when: sayTime(span.time),
    mark: pendingBadge(first.choice) || badge(news?.label),
    verdict: isPartly ? `${kept} of ${fixes} restored by you` : verdict,
    why: sayWhy(first) || listed(`${saySpeed(first)} from the kept fix before`, sayReport(first)),
    isChosen,
    label: isChosen && !isPartly ? "Undo" : verb,
    act: () => change(kept < fixes ? restoring([span]) : removing([span])),
  };
}

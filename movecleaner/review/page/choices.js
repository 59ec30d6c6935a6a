// A choice is a line of the overrides file: a span with an `action`. That of a start date is the
// period from the date on, and that of an end date the period up to it.
// Choices lie in layers: one that is covered by a later one stays, and counts again when that is
// withdrawn or trimmed. The rules are those of cleaning/overrides/.

const DATES = { start: "deploy-on", end: "deploy-off" };

const isOnFixes = ({ action }) => action === "keep" || action === "remove";
const isDate = ({ action }) => action === DATES.start || action === DATES.end;
const isTick = ({ action }) => action === "reviewed";
const withoutTicks = (choices) => choices.filter((choice) => !isTick(choice));
const byName = (spans) => Map.groupBy(spans, ({ name }) => name);
const choiceFor = ({ name, time, until, lon, lat }, action) =>
  until === null ? { name, time, until, lon, lat, action } : { name, time, until, action };

/** Give every fix its verdict under these choices. */
function judge(choices) {
  const dates = byName(choices.filter(isDate));
  for (const { name, fixes, middle } of tracks) {
    const dateOf = (side) => dates.get(name)?.findLast(({ action }) => action === DATES[side]);
    const [start, end] = [dateOf("start"), dateOf("end")];
    const [first, last] = [start?.time ?? -Infinity, end?.until ?? Infinity];
    for (const fix of fixes) {
      // A date puts back on the animal what lies within it, in its own half of the track.
      const isOff = fix.isOff && !(fix.time < middle ? start : end);
      fix.dated = fix.time < first || fix.time > last ? OUTSIDE : isOff ? OFF_ANIMAL : fix.judged;
      fix.verdict = fix.dated;
      fix.choice = null;
    }
  }
  for (const choice of choices.filter(isOnFixes)) {
    for (const fix of fixesIn(choice)) if (fix.dated !== OUTSIDE) choose(fix, choice);
  }
}

function choose(fix, choice) {
  const keeps = choice.action === "keep";
  if (isSingle(choice) || fix.dated === KEPT || isOutlier(fix.dated)) {
    fix.verdict = keeps ? KEPT : MANUAL;
    fix.choice = choice;
  } else if (fix.dated === OFF_ANIMAL) {
    fix.verdict = keeps ? fix.judged : OFF_ANIMAL;
    fix.choice = isKept(fix) ? choice : null;
  }
}

/** Return what `look` finds under other choices, which are not made. */
function under(choices, look) {
  judge(choices);
  const found = look();
  judge(review.choices);
  return found;
}

/** What is left of a period without some others. */
function cutOut(whole, gaps = []) {
  const cut = (period, gap) => {
    if (!overlaps(period, gap)) return period;
    const [before, after] = [{ until: gap.time - 1 }, { time: gap.until + 1 }];
    return [before, after].map((end) => ({ ...period, ...end })).filter((p) => p.time <= p.until);
  };
  return gaps.reduce((left, gap) => left.flatMap((period) => cut(period, gap)), [whole]);
}

/** The choices, less those of this `action` that lie within a span. */
function notWithin(choices, spans, action) {
  const own = byName(spans);
  const isCovered = (choice) => own.get(choice.name)?.some((span) => covers(span, choice));
  return choices.filter((choice) => choice.action !== action || !isCovered(choice));
}

/** The choices after removing spans. Where it is enough to withdraw a restoring, none is added. */
function removing(spans) {
  const hasKept = (span) => fixesIn(span).some(isKept);
  const open = spans.filter(hasKept);
  const needed = new Set(
    under(notWithin(review.choices, open, "keep"), () => open.filter(hasKept)),
  );
  const undone = open.filter((span) => !needed.has(span) || isSingle(span));
  const added = [...needed].map((span) => choiceFor(span, "remove"));
  return [...notWithin(review.choices, undone, "keep"), ...added];
}

/** The choices after restoring spans. A removed period is only trimmed, so its outliers return. */
function restoring(spans) {
  const isRemovedPeriod = (choice) => choice.action === "remove" && !isSingle(choice);
  const removed = byName(review.choices.filter(isRemovedPeriod));
  const periods = byName(spans.filter((span) => !isSingle(span)));
  const trimmed = review.choices.flatMap((choice) =>
    isRemovedPeriod(choice) ? cutOut(choice, periods.get(choice.name)) : choice,
  );
  const rest = spans.flatMap((s) => (isSingle(s) ? s : cutOut(s, removed.get(s.name))));
  const others = notWithin(trimmed, rest, "remove");
  const isLacking = ({ verdict }) => verdict !== KEPT && verdict !== OUTSIDE;
  const needed = under(others, () => rest.filter((span) => fixesIn(span).some(isLacking)));
  // A period only puts fixes back on the animal. Each outlier among those needs its own line.
  const outliers = needed
    .flatMap((span) => (isSingle(span) ? [] : drawnIn(span)))
    .filter(
      ({ dated, verdict }) => dated === OFF_ANIMAL && isOutlier(verdict) && verdict !== MANUAL,
    );
  return [...others, ...[...needed, ...outliers].map((span) => choiceFor(span, "keep"))];
}

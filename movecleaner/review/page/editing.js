// The list of choices that follows from removing or restoring spans. Choices lie in layers: one
// that is covered by a later one stays, and counts again when that is withdrawn or trimmed.

const lastOf = ({ time, until }) => until ?? time;
const covers = (span, choice) =>
  span.track.name === choice.name && span.time <= choice.time && lastOf(choice) <= lastOf(span);

/** What is left of periods without some others. */
function cutOut(periods, gaps) {
  const without = (period, gap) =>
    gap.time > period.until || gap.until < period.time
      ? period
      : [
          { ...period, until: gap.time - 1 },
          { ...period, time: gap.until + 1 },
        ].filter(({ time, until }) => time <= until);
  return gaps.reduce((left, gap) => left.flatMap((period) => without(period, gap)), periods);
}

function choiceFor(review, { track, time, until }, action) {
  const fix = review.fixes.firstFrom(track, time);
  const [lon, lat] = until === null ? [review.lon[fix], review.lat[fix]] : [null, null];
  return { name: track.name, time, lon, lat, action, until };
}

/** The choices, less those of this `action` that lie within a span. */
function notWithin(choices, spans, action) {
  const ofName = Map.groupBy(spans, ({ track }) => track.name);
  return choices.filter(
    (choice) =>
      choice.action !== action || !ofName.get(choice.name)?.some((span) => covers(span, choice)),
  );
}

/** To remove a span that the reviewer had restored, withdraw that choice instead of adding one. */
function removing(review, spans) {
  const hasKept = (span) => review.tally([span]).kept > 0;
  const open = spans.filter(hasKept);
  const needed = new Set(
    review.under(notWithin(review.choices, open, "keep"), () => open.filter(hasKept)),
  );
  const undone = open.filter((span) => !needed.has(span) || span.until === null);
  const lines = [...needed].map((span) => choiceFor(review, span, "remove"));
  return [...notWithin(review.choices, undone, "keep"), ...lines];
}

/** Where the reviewer removed a period, it is only trimmed: what was an outlier is one again. */
function restoring(review, spans) {
  const isRemovedPeriod = ({ action, until }) => action === "remove" && until !== null;
  const [fixes, periods] = [true, false].map((is) =>
    spans.filter((s) => (s.until === null) === is),
  );
  const removed = Map.groupBy(review.choices.filter(isRemovedPeriod), ({ name }) => name),
    selected = Map.groupBy(periods, ({ track }) => track.name);
  const trimmed = review.choices.flatMap((choice) =>
    isRemovedPeriod(choice) ? cutOut([choice], selected.get(choice.name) ?? []) : choice,
  );
  const rest = [...fixes, ...periods.flatMap((s) => cutOut([s], removed.get(s.track.name) ?? []))];
  const others = notWithin(trimmed, rest, "remove");
  const lacksAny = (span) => {
    const { kept, fixes, outside_deployment } = review.tally([span]);
    return kept + outside_deployment < fixes;
  };
  const lines = review.under(others, () => rest.filter(lacksAny));
  // A period only puts fixes back on the animal. Each outlier among those needs its own line.
  const { dated, verdict } = review.fixes;
  for (const span of lines.filter(({ until }) => until !== null)) {
    for (let [fix, stop] = review.fixes.range(span); fix < stop; fix++) {
      const isOutlier = verdict[fix] > OUTSIDE;
      if (dated[fix] === OFF_ANIMAL && isOutlier) lines.push(review.spanOf(fix));
    }
  }
  return [...others, ...lines.map((span) => choiceFor(review, span, "keep"))];
}

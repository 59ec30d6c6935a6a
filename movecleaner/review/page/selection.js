// Many fixes at once: a period, an area, or what lies beyond a proposed end of the deployment.

function selectPeriod(review, tracks, time, until, proposal) {
  review.set({ selection: { spans: tracks.map((track) => ({ track, time, until })), proposal } });
}

/** Select the fixes on show that are inside `box`, as one span for each visit. */
function selectArea(review, box, isInside) {
  const spans = [];
  const isTaken = (fix) => isInside(fix) && review.isShown(fix);
  for (const { start, stop } of review.shownTracks) {
    for (let fix = start; fix < stop; fix++) {
      if (!isTaken(fix)) continue;
      const first = fix;
      while (fix + 1 < stop && isTaken(fix + 1)) fix++;
      spans.push(review.spanOf(first, fix));
    }
  }
  review.set({ selection: { spans, box } });
}

/** All of a track before a time, if `side` is "start", or after it. It stops at a fix, if any. */
function beyond(review, track, side, time) {
  const whole = review.wholeOf(track);
  const span = side === "start" ? { ...whole, until: time - 1 } : { ...whole, time: time + 1 };
  const nearest = review.ledgers.flatMap((ledger) => {
    const [start, stop] = ledger.range(span);
    return stop > start ? ledger.time[side === "start" ? stop - 1 : start] : [];
  });
  if (!nearest.length) return span;
  return side === "start"
    ? { ...span, until: Math.max(...nearest) }
    : { ...span, time: Math.min(...nearest) };
}

function selectAndShow(review, span, proposal) {
  const [start, stop] = review.fixes.range(span);
  selectPeriod(review, [span.track], span.time, span.until, proposal);
  review.set({ selected: null, ...(stop > start && { focus: [start, stop - 1] }) });
}

/** Remove a span at one end of a track, and restore what was set aside there but lies within. */
function acceptEnd(review, span, { side, bound }) {
  const [time, until] = side === "start" ? [span.until + 1, bound - 1] : [bound + 1, span.time - 1];
  const within = { track: span.track, time, until, action: "keep" };
  const wasSetAside = review.tally([within]).off_animal > 0;
  const before = chosenEnd(review, span.track, side);
  review.decide(
    [{ ...span, action: "remove" }, ...(wasSetAside ? [within] : [])],
    (choice) => choice === before,
  );
}

/** The reviewer's own removal of everything at one end of a track, if any. */
function chosenEnd(review, track, side) {
  const key = side === "start" ? "time" : "until";
  return review.choices.findLast(
    (choice) =>
      choice.name === track.name &&
      choice.action === "remove" &&
      choice[key] === review.data.openEnds[side],
  );
}

function proposalItem(review, proposal) {
  const { side, bound, text } = proposal,
    chosen = chosenEnd(review, review.animal, side);
  const span = chosen ? review.locate(chosen) : beyond(review, review.animal, side, bound);
  const { kept, fixes } = review.tally([span]);
  const where = side === "start" ? `up to ${sayTime(span.until)}` : `from ${sayTime(span.time)}`;
  const state = chosen ? "Removed by you" : kept ? "Perhaps off the animal" : "Left out";
  const isOpen = kept > 0 && !chosen;
  return make(
    "li",
    { className: isOpen ? "proposal open" : "proposal" },
    make(
      "span",
      {},
      make("strong", {}, `${state}: ${sayMany(fixes, "fix")} ${where.slice(0, -3)}. `),
      `${text[0].toUpperCase()}${text.slice(1)}.`,
    ),
    make("button", { onclick: () => selectAndShow(review, span, proposal) }, "Show or move"),
    isOpen ? make("button", { onclick: () => acceptEnd(review, span, proposal) }, "Accept") : "",
  );
}

function setUpSelection(review, file) {
  const ends = { start: byId("from"), end: byId("until") };

  review.on(["selection", "choices"], () => {
    byId("selection").hidden = !review.selection;
    if (!review.selection) return;
    const { spans, box, proposal } = review.selection,
      { fixes, kept } = review.tally(spans);
    const names = new Set(spans.map(({ track }) => track.name));
    const whose = names.size === 1 ? [...names][0] : sayMany(names.size, "animal");
    byId("selection").querySelector("h2").textContent = fixes
      ? `${sayMany(fixes, "fix")} of ${whose}`
      : "No fix is selected";
    byId("ends").hidden = Boolean(box);
    if (!box) {
      ends.start.value = file.writeTime(spans[0].time, sayTime);
      ends.end.value = file.writeTime(spans[0].until, sayTime);
    }
    Object.assign(byId("remove"), {
      textContent: `Remove ${sayCount(kept)}`,
      disabled: !kept,
      hidden: Boolean(proposal),
    });
    Object.assign(byId("restore"), {
      textContent: `Restore ${sayCount(fixes - kept)}`,
      disabled: kept === fixes,
    });
    byId("accept").hidden = !proposal;
  });

  for (const [side, input] of Object.entries(ends)) {
    input.onchange = () => {
      const { spans, proposal } = review.selection;
      const { time, until } = {
        ...spans[0],
        [side === "start" ? "time" : "until"]: file.readTime(input.value.trim(), side),
      };
      if (until >= time)
        return selectPeriod(
          review,
          spans.map(({ track }) => track),
          time,
          until,
          proposal,
        );
      // Nothing may be removed by the old times while the box shows others.
      for (const id of ["remove", "restore"]) byId(id).disabled = true;
      byId("accept").hidden = true;
      announce(
        `Type a time like 2024-03-31 14:05, or “${side}”. The period must end after it starts.`,
      );
    };
  }

  const andClose = (act) => () => (act(review.selection), review.set({ selection: null }));
  const decide = (action) =>
    andClose(({ spans }) => review.decide(spans.map((span) => ({ ...span, action }))));
  byId("remove").onclick = decide("remove");
  byId("restore").onclick = decide("keep");
  byId("accept").onclick = andClose(({ spans, proposal }) => acceptEnd(review, spans[0], proposal));
  byId("cancel").onclick = () => review.set({ selection: null });
  byId("select").onclick = () => review.set({ selecting: !review.selecting });
  review.on(["selecting"], () => {
    byId("select").ariaPressed = review.selecting;
    byId("views").classList.toggle("selecting", review.selecting);
  });
}

// Many fixes at once: a period, an area, or what lies beyond an end of the deployment.

/** Give the selected period other ends. It stays one that sets a date, if it was. */
function moveSelection(review, ends, how = {}) {
  const { spans, isDating } = review.selection;
  review.set({
    selection: { spans: spans.map((span) => ({ ...span, ...ends })), isDating, ...how },
  });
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

function setUpSelection(review) {
  const { file } = review,
    boxes = { start: byId("from"), end: byId("until") };

  review.on(["selection", "choices"], () => {
    byId("selection").hidden = !review.selection;
    if (!review.selection) return;
    const { spans, box, isDating, isTyped, isFaulty } = review.selection,
      { fixes, kept } = review.tally(isFaulty ? [] : spans);
    const names = new Set(spans.map(({ track }) => track.name));
    const whose = names.size === 1 ? [...names][0] : sayMany(names.size, "animal");
    byId("selection").querySelector("h2").textContent = isFaulty
      ? "Type times like 2024-03-31 14:05, the earlier first"
      : fixes
        ? `${sayMany(fixes, "fix")} of ${whose}`
        : "No fix is selected";
    byId("ends").hidden = Boolean(box);
    for (const [side, input] of box || isTyped ? [] : Object.entries(boxes)) {
      const ms = spans[0][OPEN_KEY[side]];
      input.value = file.writeTime(ms, sayTime);
      input.shown = { text: input.value, ms }; // The box leaves out the milliseconds.
    }
    const side = spans.length === 1 && !isFaulty && openSide(review, spans[0]);
    const regained =
      kept < fixes
        ? review.under(restoring(review, spans), () => review.tally(spans).kept) - kept
        : 0;
    const offer = (id, textContent, isOffered, isEnabled = true) =>
      Object.assign(byId(id), { textContent, hidden: !isOffered, disabled: !isEnabled });
    const setsDate = isDating && side;
    offer("remove", `Remove ${sayCount(kept)}`, !setsDate, kept);
    offer("restore", `Restore ${sayCount(regained)}`, !setsDate, regained);
    offer("undate", "All on the animal", setsDate);
    offer("accept", setsDate ? "Accept" : `Set as ${side} date`, side);
    byId("accept").classList.toggle("primary", Boolean(setsDate));
  });

  // The period is always what both boxes say.
  boxes.start.oninput = boxes.end.oninput = () => {
    const [time, until] = Object.entries(boxes).map(([side, { value, shown }]) =>
      value === shown.text ? shown.ms : file.readTime(value.trim(), side),
    );
    const isFaulty = !(until >= time);
    moveSelection(review, isFaulty ? {} : { time, until }, { isTyped: true, isFaulty });
  };

  const andClose = (act) => () => {
    const { spans } = review.selection;
    review.set({ selection: null });
    act(spans, openSide(review, spans[0]));
  };
  byId("remove").onclick = andClose((spans) => review.decide(spans, "remove"));
  byId("restore").onclick = andClose((spans) => review.decide(spans, "keep"));
  byId("accept").onclick = andClose(([span], side) =>
    setDate(review, span.track, side, dateBeside(span, side)),
  );
  byId("undate").onclick = andClose(([{ track }], side) =>
    setDate(review, track, side, review.data.openEnds[side]),
  );
  byId("cancel").onclick = () => review.set({ selection: null });
  byId("select").onclick = () => review.set({ selecting: !review.selecting });
  review.on(["selecting"], () => {
    byId("select").ariaPressed = review.selecting;
    byId("views").classList.toggle("selecting", review.selecting);
  });
}

// Many fixes at once: a period, an area, or what lies beyond an end of the deployment.

const timeBoxes = { start: byId("from"), end: byId("until") };

/** Select a period of the animals in a selection. It stays one that sets a date, if it was. */
function selectPeriod({ spans, isDating }, { time, until }, how) {
  update({
    selection: { spans: spans.map(({ name }) => ({ name, time, until })), isDating, ...how },
  });
}

onChange(["selection", "choices"], () => {
  byId("selection").hidden = !review.selection;
  if (!review.selection) return;
  const { spans, box, isDating, isTyped, isFaulty } = review.selection;
  const { fixes, kept } = tally(isFaulty ? [] : spans);
  const { size } = byName(spans);
  const whose = size === 1 ? spans[0].name : sayMany(size, "animal");
  const heading = fixes ? `${sayMany(fixes, "fix")} of ${whose}` : "No fix is selected";
  const advice = "Type times like 2024-03-31 14:05, the earlier first";
  byId("selection").querySelector("h2").textContent = isFaulty ? advice : heading;
  byId("ends").hidden = Boolean(box);
  for (const [side, input] of box || isTyped ? [] : Object.entries(timeBoxes)) {
    const ms = spans[0][KEY_OF_SIDE[side]];
    input.value = writeTime(ms, sayTime);
    input.shown = { text: input.value, ms }; // The box leaves out the milliseconds.
  }
  const side = spans.length === 1 && !isFaulty && openSide(spans[0]);
  const setsDate = Boolean(isDating && side);
  const regained = kept < fixes ? under(restoring(spans), () => tally(spans).kept) - kept : 0;
  const offer = (id, textContent, isOffered, isEnabled = true) =>
    Object.assign(byId(id), { textContent, hidden: !isOffered, disabled: !isEnabled });
  offer("remove", `Remove ${sayCount(kept)}`, !setsDate, kept);
  offer("restore", `Restore ${sayCount(regained)}`, !setsDate, regained);
  offer("undate", "All on the animal", setsDate);
  offer("accept", setsDate ? "Accept" : `Set as ${side} date`, side);
  byId("accept").classList.toggle("primary", setsDate);
});

// The period is always what both boxes say.
timeBoxes.start.oninput = timeBoxes.end.oninput = () => {
  const [time, until] = Object.entries(timeBoxes).map(([side, { value, shown }]) =>
    value === shown.text ? shown.ms : readTime(value.trim(), side),
  );
  const isFaulty = !(until >= time);
  const period = isFaulty ? review.selection.spans[0] : { time, until };
  selectPeriod(review.selection, period, { isTyped: true, isFaulty });
};

const SELECTION_BUTTONS = {
  remove: (spans) => change(removing(spans)),
  restore: (spans) => change(restoring(spans)),
  accept: ([span]) => setDate(trackOf(span), openSide(span), dateBeside(span, openSide(span))),
  undate: ([span]) => setDate(trackOf(span), openSide(span), OPEN[openSide(span)]),
};
for (const [id, act] of Object.entries(SELECTION_BUTTONS)) {
  byId(id).onclick = () => {
    const { spans } = review.selection;
    update({ selection: null });
    act(spans);
  };
}
byId("cancel").onclick = () => update({ selection: null });
byId("select").onclick = () => update({ isSelecting: !review.isSelecting });
onChange(["isSelecting"], () => (byId("select").ariaPressed = review.isSelecting));

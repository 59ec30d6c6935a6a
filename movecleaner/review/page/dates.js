// The start and the end of a deployment: what is proposed, and what the reviewer has set.

const KEY_OF_SIDE = { start: "time", end: "until" }; // In a span.

/** All of a track before a date, if `side` is "start", or after it. It stops at a fix, if any. */
function beyond({ name }, side, date) {
  const { fixes } = trackOf({ name });
  if (side === "start")
    return { name, time: OPEN.start, until: fixes[firstFrom(fixes, date) - 1]?.time ?? date - 1 };
  return { name, time: fixes[firstFrom(fixes, date + 1)]?.time ?? date + 1, until: OPEN.end };
}

/** The side at which a period is open, if it is so at just one. */
function openSide(period) {
  const sides = Object.keys(DATES).filter((side) => period[KEY_OF_SIDE[side]] === OPEN[side]);
  return sides.length === 1 ? sides[0] : null;
}

/** The date that leaves out a span at one side. */
const dateBeside = ({ time, until }, side) => (side === "start" ? until + 1 : time - 1);

/** Whether a choice says where a side of a track ends: as a date, or by removing the rest. */
const endsSide = (choice, { name }, side) =>
  choice.name === name &&
  (choice.action === DATES[side] || (choice.action === "remove" && openSide(choice) === side));

function setDate(track, side, date) {
  const within = choiceFor({ ...track, [KEY_OF_SIDE[side]]: date }, DATES[side]);
  const choices = [...review.choices.filter((choice) => !endsSide(choice, track, side)), within];
  if (under(choices, () => track.fixes.some(({ verdict }) => verdict !== OUTSIDE))) change(choices);
  else announce("That date would leave the animal no fix, so it was not set.");
}

/** What is known of each side of a track: the `date` in force or on offer, and the span beyond. */
function endsOf(track) {
  return Object.keys(DATES).flatMap((side) => {
    const proposal = track.proposals[side];
    const chosen = review.choices.findLast((choice) => endsSide(choice, track, side));
    if (!proposal && !chosen) return [];
    const own = chosen && (isDate(chosen) ? chosen[KEY_OF_SIDE[side]] : dateBeside(chosen, side));
    const date = own ?? proposal.date;
    const span = beyond(track, side, date);
    const isUndecided = !chosen && fixesIn(span).some(isKept);
    return { side, date, span, proposal, chosen, isUndecided, isUndated: date === OPEN[side] };
  });
}

function endItem({ side, date, span, proposal, chosen, isUndecided, isUndated }) {
  const where = `${side === "start" ? "before" : "after"} ${sayMinute(date)}`;
  const state = chosen ? "Left out by you" : isUndecided ? "Perhaps off the animal" : "Left out";
  const heading = isUndated
    ? `You kept the ${side} of the track. `
    : `${state}: ${sayMany(fixesIn(span).length, "fix")} ${where}. `;
  const show = () => {
    const shown = isUndated ? beyond(span, side, proposal.date) : span;
    update({ selection: { spans: [shown], isDating: true }, selected: null });
    zoomTo(shown);
  };
  const accept = () => setDate(trackOf(span), side, date);
  return make(
    "li",
    { className: isUndecided ? "proposal open" : "proposal" },
    make("span", {}, make("strong", {}, heading), proposal?.text ?? "", pendingBadge(chosen)),
    isUndated && !proposal ? "" : button("Show or move", show),
    chosen ? "" : button("Accept", accept, { title: "Store this date" }),
  );
}

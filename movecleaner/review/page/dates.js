// The start and the end of a deployment: what is proposed, and what the reviewer has set.

const OPEN_KEY = { start: "time", end: "until" }; // What lies beyond a side is open at this key.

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

/** The side at which a period is open, if it is so at just one. */
function openSide(review, period) {
  const sides = Object.keys(DATES).filter((s) => period[OPEN_KEY[s]] === review.data.openEnds[s]);
  return sides.length === 1 ? sides[0] : null;
}

/** The date that leaves out a span at one side. */
const dateBeside = ({ time, until }, side) => (side === "start" ? until + 1 : time - 1);

/** Whether a choice says where a side of the track ends: as a date, or by removing the rest. */
const endsSide = (review, track, side) => (choice) =>
  choice.name === track.name &&
  (choice.action === DATES[side] ||
    (choice.action === "remove" && openSide(review, choice) === side));

function setDate(review, track, side, date) {
  const within = { ...review.wholeOf(track), [OPEN_KEY[side]]: date },
    isOld = endsSide(review, track, side);
  const choices = [
    ...review.choices.filter((c) => !isOld(c)),
    choiceFor(review, within, DATES[side]),
  ];
  const { fixes, outside_deployment } = review.under(choices, () => review.tallyOf([track]));
  if (outside_deployment < fixes) review.change(choices);
  else announce("That date would leave the animal no fix, so it was not set.");
}

/** What is known of each side of a track: the `date` in force or on offer, and the span beyond. */
function endsOf(review, track) {
  return Object.keys(DATES).flatMap((side) => {
    const proposal = track.notes.find((note) => note.side === side),
      chosen = review.choices.findLast(endsSide(review, track, side));
    if (!proposal && !chosen) return [];
    const own = chosen && (isDate(chosen) ? chosen[OPEN_KEY[side]] : dateBeside(chosen, side));
    const date = own ?? proposal.bound,
      span = beyond(review, track, side, date);
    const isOpen = !chosen && review.tally([span]).kept > 0,
      isUndated = date === review.data.openEnds[side];
    return { side, date, span, proposal, chosen, isOpen, isUndated };
  });
}

function endItem(review, { side, date, span, proposal, chosen, isOpen, isUndated }) {
  const { track } = span;
  const where = `${side === "start" ? "before" : "after"} ${sayTime(date).slice(0, 16)}`;
  const state = chosen ? "Left out by you" : isOpen ? "Perhaps off the animal" : "Left out";
  const heading = isUndated
    ? `You kept the ${side} of the track. `
    : `${state}: ${sayMany(review.tally([span]).fixes, "fix")} ${where}. `;
  const why = proposal && `${proposal.text[0].toUpperCase()}${proposal.text.slice(1)}.`;
  const show = () => {
    const shown = isUndated && proposal ? beyond(review, track, side, proposal.bound) : span;
    const [start, stop] = review.fixes.range(shown);
    review.set({ selection: { spans: [shown], isDating: true }, selected: null });
    if (stop > start) review.set({ focus: [start, stop - 1] });
  };
  const button = (text, onclick, title = "") => make("button", { onclick, title }, text);
  const accept = button("Accept", () => setDate(review, track, side, date), "Store this date");
  return make(
    "li",
    { className: isOpen ? "proposal open" : "proposal" },
    make("span", {}, make("strong", {}, heading), why ?? "", chosen ? review.badge(chosen) : ""),
    isUndated && !proposal ? "" : button("Show or move", show),
    chosen ? "" : accept,
  );
}

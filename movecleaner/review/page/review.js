// Everything that the reviewer has chosen, or is looking at.

const review = {
  choices: [],
  withdrawn: [], // The choices of the run that are no longer among them.
  past: [], // Lists of choices, for undo.
  future: [],
  animal: null, // The track on show, or null for all.
  hiddenVerdicts: new Set(),
  selected: null, // A fix.
  hovered: null,
  period: null, // The { time, until } that the chart is zoomed to.
  isSelecting: false, // Whether a drag selects, or pans.
  selection: null, // { spans }, with the `box` on the map that they came from, if any.
};
const listeners = [];

/** Call `listener` whenever one of the named parts of the review changes. */
const onChange = (names, listener) => listeners.push({ names, listener });

function update(changes) {
  Object.assign(review, changes);
  for (const { names, listener } of listeners) if (names.some((n) => n in changes)) listener();
}

const shownTracks = () => (review.animal ? [review.animal] : tracks);
const shownFixes = () => review.animal?.drawn ?? everyDrawn;
const isVisible = (fix) => !review.hiddenVerdicts.has(fix.verdict);

const ofTheRun = data.earlier; // The choices that the run was given.
const linesOfTheRun = new Set(ofTheRun.map(lineOf));
const isPending = (choice) => !linesOfTheRun.has(lineOf(choice));
const pendingBadge = (choice) => badge(choice && isPending(choice) && "pending", "pending");

function setChoices(choices) {
  judge(choices);
  const ticks = byName(choices.filter(isTick));
  for (const track of tracks) {
    const tick = ticks.get(track.name)?.at(-1);
    track.news = tick ? newsSince(tick) : [];
    track.isReviewed = Boolean(tick) && !track.news.length;
  }
  update({ choices, withdrawn: withoutTicks(without(ofTheRun, choices)) });
}

/** Replace the choices, in one step that can be undone. */
function change(choices) {
  update({ past: [...review.past, review.choices], future: [] });
  setChoices(choices);
}

/** Undo, from the past to the future, or redo. */
function travel(from, to) {
  to.push(review.choices);
  setChoices(from.pop());
}

/** Return a withdrawn choice to its layer, under those that outranked it in the run. */
function putBack(choice) {
  const later = new Set(ofTheRun.slice(ofTheRun.indexOf(choice)).map(lineOf));
  const place = isDate(choice) ? -1 : review.choices.findIndex((one) => later.has(lineOf(one)));
  change(review.choices.toSpliced(place < 0 ? Infinity : place, 0, choice));
}

function setReviewed(track, isReviewed) {
  const others = review.choices.filter((choice) => !isTick(choice) || choice.name !== track.name);
  change(isReviewed ? [...others, tickFor(track)] : others);
}

setChoices(ofTheRun);

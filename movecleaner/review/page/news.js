// How far an animal was reviewed, and what has changed since.
// A tick is a choice: the period that was reviewed, and in `seen` its verdicts, run by run.
// A run is the milliseconds since the last began (base 36), a letter, and its number of fixes,
// as in "0K50 hvb40R1".

const WAS = { K: "was kept", R: "was removed", O: "was off the animal" };
// Long runs are cut, so that fixes which a later download puts among them can be placed.
const RUNS_A_TRACK = 40,
  SHORTEST_CUT = 25;

const isTick = ({ action }) => action === "reviewed";
const letterOf = (verdict) =>
  verdict === KEPT ? "K" : verdict === OFF_ANIMAL || verdict === OUTSIDE ? "O" : "R";

function tickFor(review, track) {
  const longest = Math.max(review.tallyOf([track]).fixes / RUNS_A_TRACK, SHORTEST_CUT),
    runs = [];
  let until;
  review.eachFix(track, (ledger, fix) => {
    const letter = letterOf(ledger.dated[fix]),
      run = runs.at(-1);
    until = ledger.time[fix];
    if (run?.letter === letter && run.fixes < longest) run.fixes++;
    else runs.push({ time: until, letter, fixes: 1 });
  });
  const seen = runs.map(
    ({ time, letter, fixes }, n) =>
      (time - runs[Math.max(n - 1, 0)].time).toString(36) + letter + fixes,
  );
  const period = { time: runs[0].time, until, lon: null, lat: null };
  return { name: track.name, ...period, action: "reviewed", seen: seen.join(" ") };
}

/** A tick's runs as spans, between two that hold no fix: before the review, and after it. */
function runsOf(review, track, tick) {
  let { time } = tick;
  const runs = [...(tick.seen ?? "").matchAll(/([\da-z]+)([KRO])(\d+)/g)].map(
    ([, step, letter, fixes]) => ({ time: (time += parseInt(step, 36)), letter, fixes: +fixes }),
  );
  if (!runs.length) runs.push({ time, fixes: Infinity }); // Typed by hand, so it knows no verdict.
  const { start, end } = review.data.openEnds;
  const all = [{ time: start, fixes: 0 }, ...runs, { time: tick.until + 1, fixes: 0 }];
  return all.map((run, n) => ({ ...run, track, until: (all[n + 1]?.time ?? end) - 1 }));
}

/**
 * The spans that the reviewer has not seen as they are, and that no choice has settled. Each has
 * a `label` and the `count` of its fixes that are new, or whose verdict has changed.
 */
function newsOf(review, track, tick) {
  const runs = runsOf(review, track, tick),
    news = [];
  for (const run of runs) run.added = review.tally([run]).fixes - run.fixes;
  let place = 0,
    open = null;
  review.eachFix(track, (ledger, fix) => {
    const time = ledger.time[fix],
      now = letterOf(ledger.dated[fix]);
    while (time > runs[place].until && place < runs.length - 1) place++;
    const run = runs[place],
      isNew = run.added > 0;
    if (ledger.verdict[fix] === OUTSIDE || ledger.verdict[fix] === MANUAL) return;
    if (!isNew && ((run.letter ?? now) === now || ledger.choice[fix] >= 0)) return (open = null);
    const label = isNew ? "new" : WAS[run.letter];
    if (open?.label !== label || (!isNew && open.now !== now))
      news.push((open = { track, time, label, now, count: 0 }));
    open.until = time;
    run.counted = (run.counted ?? 0) + 1;
    open.count += !isNew || run.counted <= run.added;
  });
  return news;
}

const countNews = (review, tracks) =>
  review.newsIn(tracks).reduce((sum, { count }) => sum + count, 0);

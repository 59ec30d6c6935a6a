// How far an animal was reviewed, and what has changed since.
// A tick is a choice: the period that was reviewed, and in `seen` its verdicts, run by run.
// A run is the milliseconds since the last began (base 36), a letter, and its number of fixes,
// as in "0K50 hvb40R1".

const WAS = { K: "was kept", R: "was removed", O: "was off the animal" };
// Long runs are cut, so that fixes which a later download puts among them can be placed.
const RUNS_A_TRACK = 40;
const SHORTEST_CUT = 25;

const letterOf = ({ dated }) =>
  dated === KEPT ? "K" : dated === OFF_ANIMAL || dated === OUTSIDE ? "O" : "R";
const isNew = ({ label }) => label === "new";

function tickFor({ name, fixes }) {
  const longest = Math.ceil(Math.max(fixes.length / RUNS_A_TRACK, SHORTEST_CUT));
  const seen = [];
  let began = fixes[0].time;
  for (const run of runsOf(fixes, letterOf)) {
    for (let n = 0; n < run.length; n += longest) {
      const size = Math.min(longest, run.length - n);
      seen.push((run[n].time - began).toString(36) + letterOf(run[n]) + size);
      began = run[n].time;
    }
  }
  const period = { name, time: fixes[0].time, until: fixes.at(-1).time };
  return { ...period, action: "reviewed", seen: seen.join(" ") };
}

/** A tick's runs as spans, between two that held no fix: before the review, and after it. */
function runsSeen({ name, time, until, seen }) {
  const runs = [...(seen ?? "").matchAll(/([\da-z]+)([KRO])(\d+)/g)].map(
    ([, step, letter, size]) => ({ time: (time += parseInt(step, 36)), letter, size: +size }),
  );
  if (!runs.length) runs.push({ time, size: Infinity }); // Typed by hand, so it knows no verdict.
  const all = [{ time: OPEN.start, size: 0 }, ...runs, { time: until + 1, size: 0 }];
  return all.map((run, n) => ({ ...run, name, until: (all[n + 1]?.time ?? OPEN.end) - 1 }));
}

/**
 * The spans that the reviewer has not seen as they are, and that no choice has settled. Each has
 * a `label` and the `count` of its fixes that are new, or whose verdict has changed.
 */
function newsSince(tick) {
  const news = [];
  let open = null;
  for (const run of runsSeen(tick)) {
    const fixes = fixesIn(run);
    let added = fixes.length - run.size; // Which of the run's fixes those are, we cannot tell.
    const label = added > 0 ? "new" : WAS[run.letter];
    for (const fix of fixes) {
      if (fix.verdict === OUTSIDE || fix.verdict === MANUAL) continue;
      const now = label === "new" ? "" : letterOf(fix);
      if (now && (!label || now === run.letter || fix.choice)) {
        open = null;
        continue;
      }
      if (open?.label !== label || open.now !== now)
        news.push((open = { name: tick.name, time: fix.time, label, now, count: 0 }));
      open.until = fix.time;
      if (now || added-- > 0) open.count++;
    }
  }
  return news;
}

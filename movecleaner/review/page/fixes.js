// The tracks and their fixes.
// A span is { name, time, until }: an animal's fixes from one time to another, with both ends.
// If `until` is null it is a single fix, and has a `lon` and a `lat`.
// A track is a span, and so are a fix and a reviewer's choice.

const OPEN = data.openEnds; // The times that stand for the `start` and the `end` of any track.
const [KEPT, MANUAL, OFF_ANIMAL, OUTSIDE] = data.verdicts;

const everyFix = summed(data.time).map((time, n) => ({
  name: "",
  time,
  until: null,
  isOff: false, // Whether the run took it to be off the animal.
  isDoubtful: false,
  judged: data.verdicts[data.verdict[n]], // What the detectors say, if it is on the animal.
  dated: KEPT, // Its verdict under the reviewer's dates alone.
  verdict: KEPT, // And under all the choices.
  choice: null, // The choice that decides it.
}));
for (const n of summed(data.off)) everyFix[n].isOff = true;
for (const n of summed(data.doubtful)) everyFix[n].isDoubtful = true;

// Of a large study, only some fixes have a position and details, and are drawn. All of them count.
const [lons, lats, speeds] = [data.lon, data.lat, data.speed].map(summed);
const everyDrawn = summed(data.drawn).map((n, row) => {
  const [lon, lat] = [lons[row] / 10 ** data.decimals, lats[row] / 10 ** data.decimals];
  const [x, y] = [around(lon, data.centreLon), mercatorY(lat)];
  const logSpeed = speeds[row] / data.speedSteps;
  return Object.assign(everyFix[n], { row, lon, lat, x, y, logSpeed });
});

// Each has the notes of triage.py, and gets its `news` and `isReviewed` with the choices.
const tracks = data.tracks.map((track) => {
  const fixes = everyFix.slice(track.start, track.stop);
  for (const fix of fixes) fix.name = track.name;
  const drawn = fixes.filter((fix) => "row" in fix);
  return { ...track, time: OPEN.start, until: OPEN.end, fixes, drawn };
});
const tracksByName = new Map(tracks.map((track) => [track.name, track]));

const trackOf = ({ name }) => tracksByName.get(name);
const detail = (fix, name) => data.details[name]?.values[data.details[name].codes[fix.row]];
const isKept = ({ verdict }) => verdict === KEPT;
const isOutlier = (verdict) => verdict.status === "outlier";
const isSingle = ({ until }) => until === null;
const lastOf = ({ time, until }) => until ?? time;
const overlaps = (one, other) => one.time <= lastOf(other) && other.time <= lastOf(one);
const covers = (span, other) =>
  span.name === other.name && span.time <= other.time && lastOf(other) <= lastOf(span);

/** The span of some fixes of one track. */
const spanOf = (fixes) =>
  fixes.length > 1
    ? { name: fixes[0].name, time: fixes[0].time, until: fixes.at(-1).time }
    : fixes[0];

/** The place of the first of some fixes at `time` or after. */
function firstFrom(fixes, time) {
  let [low, high] = [0, fixes.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    fixes[middle].time < time ? (low = middle + 1) : (high = middle);
  }
  return low;
}

function fixesIn(span, among = trackOf(span)?.fixes ?? []) {
  const found = among.slice(firstFrom(among, span.time), firstFrom(among, lastOf(span) + 1));
  const isElsewhere = (fix) => metresBetween(fix, span) > data.samePlaceM;
  return isSingle(span) ? found.filter((fix) => !isElsewhere(fix)) : found;
}

const drawnIn = (span) => fixesIn(span, trackOf(span)?.drawn);

/** Along a great circle. */
function metresBetween(one, other) {
  const haversine = (degrees) => Math.sin((degrees * RADIANS) / 2) ** 2;
  const across = Math.cos(one.lat * RADIANS) * Math.cos(other.lat * RADIANS);
  const share = haversine(one.lat - other.lat) + across * haversine(one.lon - other.lon);
  return (2 * Math.asin(Math.sqrt(Math.min(share, 1))) * METRES_A_DEGREE) / RADIANS;
}

/** Count the fixes of some spans, under the names that live_methods.py gives the counts. */
function tally(spans) {
  const byVerdict = data.verdicts.map(() => 0);
  const counts = { byVerdict, fixes: 0, doubtful: 0, keep: 0 };
  for (const span of spans) {
    for (const fix of fixesIn(span)) {
      byVerdict[fix.verdict.code]++;
      counts.doubtful += isKept(fix) && fix.isDoubtful;
      counts.keep += isKept(fix) && fix.dated !== KEPT;
    }
  }
  for (const { status, code } of data.verdicts) {
    counts[status] = (counts[status] ?? 0) + byVerdict[code];
    counts.fixes += byVerdict[code];
  }
  return { ...counts, remove: byVerdict[MANUAL.code] };
}

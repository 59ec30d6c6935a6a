// The overrides file, as io/read/overrides.py reads it.

const NEEDED_COLUMNS = ["track_id", "timestamp", "lon", "lat", "action"];
const COLUMNS = [...NEEDED_COLUMNS, "until", "seen"];
const knownLines = new WeakMap();

function writeTime(ms, write = (time) => new Date(time).toISOString()) {
  return Object.keys(OPEN).find((word) => OPEN[word] === ms) ?? write(ms);
}

function lineOf(choice) {
  if (knownLines.has(choice)) return knownLines.get(choice);
  const { name, time, lon, lat, action, until, seen } = choice;
  const start = writeTime(action === DATES.end ? until : time);
  // Guarded from spreadsheets in the way that io/spreadsheet.py undoes.
  const guarded = /^'*\s*[=+\-@]/.test(name) ? `'${name}` : name;
  const cells = [
    `"${guarded.replaceAll('"', '""')}"`,
    // No seconds of zero: a fix that was typed without seconds must still match by its minute.
    isSingle(choice) ? start.replace(":00.000Z", "Z") : start,
    lon?.toFixed(data.decimals),
    lat?.toFixed(data.decimals),
    action,
    isSingle(choice) || isDate(choice) ? "" : writeTime(until),
    seen?.replace(/[^\w ]/g, ""),
  ];
  return knownLines.set(choice, cells.join()).get(choice);
}

function writeChoices(choices) {
  const ticksLast = choices.toSorted((a, b) => isTick(a) - isTick(b));
  // The byte-order mark tells Excel that the names are in UTF-8.
  return `\ufeff${[COLUMNS.join(), ...ticksLast.map(lineOf)].join("\r\n")}\r\n`;
}

function without(choices, others) {
  const lines = new Set(others.map(lineOf));
  return choices.filter((choice) => !lines.has(lineOf(choice)));
}

/** The choices of both lists, with those of `later` last. */
const joined = (first, later) => [...without(first, later), ...later];

/** Return all the choices in a file's bytes, or throw an error that says why not. */
function readChoices(bytes) {
  let text = new TextDecoder().decode(bytes);
  if (text.includes("\ufffd")) text = new TextDecoder("windows-1252").decode(bytes); // Excel's.
  const [header = [], ...rows] = csvRows(text);
  const names = header.map((name) => name.trim().toLowerCase());
  if (!NEEDED_COLUMNS.every((name) => names.includes(name)))
    throw new Error(`It lacks the columns ${NEEDED_COLUMNS.join(", ")}.`);
  const cells = rows.map((row) => COLUMNS.map((name) => row[names.indexOf(name)] ?? ""));
  const [byDay, byMonth] = ["day", "month"].map((order) => readRows(cells, order));
  const lead = byDay.fit.map((count, n) => count - byMonth.fit[n]).find(Boolean);
  const { choices } = lead < 0 ? byMonth : byDay;
  if (choices.includes(null)) {
    throw new Error(
      `The line “${rows[choices.indexOf(null)].join(", ")}” is no choice with times like ` +
        "2024-03-31 14:05. If --overrides takes the file, make the page again with that.",
    );
  }
  if (!lead && writeChoices(byDay.periods) !== writeChoices(byMonth.periods))
    throw new Error("Its periods fit whether the day or the month comes first. Put years first.");
  return choices;
}

/** Read with the day or the month first, and count how well that fits, surest sign first. */
function readRows(rows, order) {
  const choices = rows.map((row) => readChoice(row, order));
  const read = choices.filter(Boolean);
  const found = read.filter((choice) => isSingle(choice) && fixesIn(choice).length);
  const own = read.filter((choice) => !isSingle(choice) && trackOf(choice));
  const periods = own.filter((period) => overlaps(period, spanOf(trackOf(period).fixes)));
  return { choices, periods, fit: [found.length, read.length, periods.length === own.length] };
}

function readChoice([typedName, ...cells], order) {
  let [start, east, north, action, end, seen] = cells.map((cell) => cell.trim());
  action = action.toLowerCase();
  if (!end && action === DATES.start) end = "end";
  if (!end && action === DATES.end) [start, end] = ["start", start];
  const degrees = (cell) => (cell ? Number(cell.replace(/^'/, "").replace(",", ".")) : null);
  const name = nameMeant(typedName.replace(/^'('*\s*[=+\-@])/, "$1"));
  const time = readTime(start, "start", order);
  const until = end ? readTime(end, "end", order) : null;
  const choice = { name, time, lon: degrees(east), lat: degrees(north), action, until, seen };
  const isFix = !end && [choice.lon, choice.lat].every(Number.isFinite) && time > OPEN.start;
  const isPeriod = end && !east && !north && until >= time;
  const isSound = {
    keep: isFix || isPeriod,
    remove: isFix || isPeriod,
    [DATES.start]: isPeriod && until === OPEN.end,
    [DATES.end]: isPeriod && time === OPEN.start,
    reviewed: isPeriod,
  }[action];
  if (!name || isSound !== true) return null;
  return isFix && !/\d:\d\d:\d/.test(start) ? { ...choice, time: timeMeant(choice) } : choice;
}

/** The time of the fix at a choice's place and in its minute, if there is but one. */
function timeMeant(choice) {
  const time = Math.floor(choice.time / MINUTE) * MINUTE;
  const apartM = (fix) => (fix ? metresBetween(fix, choice) : Infinity);
  const fixes = drawnIn({ name: choice.name, time, until: time + MINUTE - 1 });
  const [nearest, next] = fixes.sort((a, b) => apartM(a) - apartM(b));
  const isPlain = apartM(nearest) <= data.samePlaceM && apartM(nearest) < apartM(next);
  return isPlain ? nearest.time : choice.time;
}

/** Excel turns 007 into 7. */
function nameMeant(typed) {
  if (tracksByName.has(typed)) return typed;
  const loosely = (name) =>
    name
      .normalize()
      .trim()
      .replace(/^0+(\d+)$/, "$1");
  const alike = tracks.filter(({ name }) => loosely(name) === loosely(typed));
  return alike.length === 1 ? alike[0].name : typed;
}

function csvRows(text) {
  const mark = text.match(/[,;\t]/)?.[0] ?? ",";
  const cell = new RegExp(`(?:"((?:[^"]|"")*)"|([^${mark}\r\n]*))(${mark}|\r\n|\r|\n|$)`, "g");
  const rows = [[]];
  for (const [, quoted, bare, end] of text.matchAll(cell)) {
    rows.at(-1).push(quoted?.replaceAll('""', '"') ?? bare);
    if (end !== mark) rows.push([]);
  }
  return rows.filter((row) => row.some((value) => value.trim()));
}

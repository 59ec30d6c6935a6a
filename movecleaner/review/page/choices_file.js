// The overrides file, as io/read/overrides.py reads it.

const COLUMNS = ["track_id", "timestamp", "lon", "lat", "action", "until", "seen"];
const NEEDED_COLUMNS = 5;

class ChoicesFile {
  lines = new WeakMap();

  constructor(review) {
    const { decimals, openEnds, tracks } = review.data;
    Object.assign(this, { review, decimals, openEnds, tracks });
  }

  writeTime(ms, write = (time) => new Date(time).toISOString()) {
    return Object.keys(this.openEnds).find((word) => this.openEnds[word] === ms) ?? write(ms);
  }

  /** Read the `start` or the `end` of a span, or give NaN. An end takes in its day or minute. */
  readTime(text, side, order) {
    if (text.toLowerCase() === side) return this.openEnds[side];
    const [ms, length] = readTyped(text, order);
    return side === "start" ? ms : ms + length - 1;
  }

  line = (choice) => {
    if (!this.lines.has(choice)) this.lines.set(choice, this.cells(choice).join());
    return this.lines.get(choice);
  };

  cells(choice) {
    const { name, time, lon, lat, action, until, seen } = choice;
    const start = this.writeTime(action === DATES.end ? until : time);
    // Guarded from spreadsheets in the way that io/spreadsheet.py undoes.
    const guarded = /^'*\s*[=+\-@]/.test(name) ? `'${name}` : name;
    return [
      `"${guarded.replaceAll('"', '""')}"`,
      // No seconds of zero: a fix that was typed without seconds must still match by its minute.
      until === null ? start.replace(":00.000Z", "Z") : start,
      lon?.toFixed(this.decimals),
      lat?.toFixed(this.decimals),
      action,
      until === null || isDate(choice) ? "" : this.writeTime(until),
      seen?.replace(/[^\w ]/g, ""),
    ];
  }

  write(choices) {
    const ticksLast = choices.toSorted((a, b) => isTick(a) - isTick(b));
    // The byte-order mark tells Excel that the names are in UTF-8.
    return `\ufeff${[COLUMNS.join(), ...ticksLast.map(this.line)].join("\r\n")}\r\n`;
  }

  without(choices, others) {
    const lines = new Set(others.map(this.line));
    return choices.filter((choice) => !lines.has(this.line(choice)));
  }

  /** The choices of both lists, with those of `later` last. */
  join(first, later) {
    return [...this.without(first, later), ...later];
  }

  /** Return all the choices in a file's bytes, or throw an error that says why not. */
  read(bytes) {
    let text = new TextDecoder().decode(bytes);
    if (text.includes("\ufffd")) text = new TextDecoder("windows-1252").decode(bytes); // Excel's.
    const [header = [], ...rows] = csvRows(text);
    const places = COLUMNS.map((name) => header.findIndex((h) => h.trim().toLowerCase() === name));
    if (places.slice(0, NEEDED_COLUMNS).includes(-1))
      throw new Error(`It lacks the columns ${COLUMNS.slice(0, NEEDED_COLUMNS).join(", ")}.`);
    const cells = rows.map((row) => places.map((place) => row[place] ?? ""));
    const [byDay, byMonth] = ["day", "month"].map((order) =>
      this.weigh(cells.map((row) => this.readChoice(row, order))),
    );
    const lead = byDay.fit.map((count, n) => count - byMonth.fit[n]).find(Boolean);
    const { choices } = lead < 0 ? byMonth : byDay;
    if (choices.includes(null)) {
      throw new Error(
        `The line “${rows[choices.indexOf(null)].join(", ")}” is no choice with times like ` +
          "2024-03-31 14:05. If --overrides takes the file, make the page again with that.",
      );
    }
    if (!lead && this.write(byDay.periods) !== this.write(byMonth.periods))
      throw new Error("Its periods fit whether the day or the month comes first. Put years first.");
    return choices;
  }

  /** Say how well one reading of the dates suits the fixes, weightiest evidence first. */
  weigh(choices) {
    const { review } = this,
      read = choices.filter(Boolean);
    const spans = read.map((choice) => review.locate(choice)).filter(Boolean);
    const found = spans.filter((span) => span.until === null && review.tally([span]).fixes);
    const ownPeriods = spans.filter(({ until }) => until !== null);
    const periods = ownPeriods.filter(
      ({ track, time, until }) =>
        time <= review.time[track.stop - 1] && until >= review.time[track.start],
    );
    return {
      choices,
      periods,
      fit: [found.length, read.length, periods.length === ownPeriods.length],
    };
  }

  readChoice([typedName, ...cells], order) {
    let [start, east, north, action, end, seen] = cells.map((cell) => cell.trim());
    action = action.toLowerCase();
    if (!end && action === DATES.start) end = "end";
    if (!end && action === DATES.end) [start, end] = ["start", start];
    const [lon, lat] = [east, north].map((cell) =>
      cell ? Number(cell.replace(/^'/, "").replace(",", ".")) : null,
    );
    const name = this.nameMeant(typedName.replace(/^'('*\s*[=+\-@])/, "$1"));
    const time = this.readTime(start, "start", order),
      until = end ? this.readTime(end, "end", order) : null;
    const choice = { name, time, lon, lat, action, until, seen };
    const isFix = !end && [lon, lat].every(Number.isFinite) && time > this.openEnds.start,
      isPeriod = end && !east && !north && until >= time;
    const isSound = {
      keep: isFix || isPeriod,
      remove: isFix || isPeriod,
      [DATES.start]: isPeriod && until === this.openEnds.end,
      [DATES.end]: isPeriod && time === this.openEnds.start,
      reviewed: isPeriod,
    }[action];
    if (!name || isSound !== true) return null;
    return isFix && !/\d:\d\d:\d/.test(start)
      ? { ...choice, time: this.timeMeant(choice) }
      : choice;
  }

  /** The time of the fix at a choice's place and in its minute, if there is but one. */
  timeMeant(choice) {
    const { review } = this,
      track = review.named.get(choice.name),
      time = Math.floor(choice.time / MINUTE) * MINUTE;
    const [start, stop] = track
      ? review.fixes.range({ track, time, until: time + MINUTE - 1 })
      : [];
    const apartM = Array.from({ length: stop - start }, (_, n) =>
      review.metresTo(start + n, choice),
    );
    const leastM = Math.min(...apartM),
      nearest = apartM.indexOf(leastM);
    const isPlain = leastM <= review.data.samePlaceM && nearest === apartM.lastIndexOf(leastM);
    return isPlain ? review.time[start + nearest] : choice.time;
  }

  /** Excel turns 007 into 7. */
  nameMeant(typed) {
    if (this.tracks.includes(typed)) return typed;
    const loosely = (name) =>
      name
        .normalize()
        .trim()
        .replace(/^0+(\d+)$/, "$1");
    const alike = this.tracks.filter((name) => loosely(name) === loosely(typed));
    return alike.length === 1 ? alike[0] : typed;
  }
}

function csvRows(text) {
  const mark = text.match(/[,;\t]/)?.[0] ?? ",",
    rows = [[]];
  const cell = new RegExp(`(?:"((?:[^"]|"")*)"|([^${mark}\r\n]*))(${mark}|\r\n|\r|\n|$)`, "g");
  for (const [, quoted, bare, end] of text.matchAll(cell)) {
    rows.at(-1).push(quoted?.replaceAll('""', '"') ?? bare);
    if (end !== mark) rows.push([]);
  }
  return rows.filter((row) => row.some((value) => value.trim()));
}

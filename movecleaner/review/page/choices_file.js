// The overrides file, as io/read/overrides.py reads it.

const COLUMNS = ["track_id", "timestamp", "lon", "lat", "action", "until"];
const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d)?(\.\d+)?)?(Z|[+-]\d\d:\d\d)?$/;

class ChoicesFile {
  constructor({ decimals, openEnds, tracks }) {
    Object.assign(this, { decimals, openEnds, tracks });
  }

  writeTime(ms, write = (time) => new Date(time).toISOString()) {
    return Object.keys(this.openEnds).find((word) => this.openEnds[word] === ms) ?? write(ms);
  }

  /** Read the `start` or the `end` of a span, or give NaN. An end takes in its whole day or minute. */
  readTime(text, side) {
    if (text.toLowerCase() === side) return this.openEnds[side];
    const [, day, clock, seconds, fraction, zone] = text.match(ISO_TIME) ?? [];
    // Browsers make something of almost any text, and take 31 April for 1 May.
    if (!day || new Date(day).getUTCDate() !== Number(day.slice(8))) return NaN;
    const ms = Date.parse(
      `${day}T${clock ?? "00:00"}${seconds ?? ""}${fraction ?? ""}${zone ?? "Z"}`,
    );
    return side === "start" ? ms : ms + (fraction ? 1 : seconds ? 1000 : clock ? MINUTE : DAY) - 1;
  }

  line({ name, time, lon, lat, action, until }) {
    // Guarded from spreadsheets in the way that io/spreadsheet.py undoes.
    const guarded = /^'*\s*[=+\-@]/.test(name) ? `'${name}` : name;
    return [
      `"${guarded.replaceAll('"', '""')}"`,
      this.writeTime(time),
      lon?.toFixed(this.decimals),
      lat?.toFixed(this.decimals),
      action,
      until === null ? "" : this.writeTime(until),
    ].join();
  }

  write(choices) {
    // The byte-order mark tells Excel that the names are in UTF-8.
    return `\ufeff${[COLUMNS.join(), ...choices.map((one) => this.line(one))].join("\r\n")}\r\n`;
  }

  /** The choices of both lists, each once, with those of `later` last. */
  join(first, later) {
    const lines = new Map();
    for (const choice of [...first, ...later]) {
      const line = this.line(choice);
      lines.delete(line);
      lines.set(line, choice);
    }
    return [...lines.values()];
  }

  /** Return all the choices in a file's bytes, or throw an error that says why not. */
  read(bytes) {
    let text = new TextDecoder().decode(bytes);
    if (text.includes("\ufffd")) text = new TextDecoder("windows-1252").decode(bytes); // Excel's.
    const [header = [], ...rows] = csvRows(text);
    const places = COLUMNS.map((name) => header.findIndex((h) => h.trim().toLowerCase() === name));
    if (places.slice(0, -1).includes(-1))
      throw new Error(`It lacks the columns of a file of choices: ${COLUMNS.join(", ")}.`);
    return rows.map((row) => {
      const choice = this.readChoice(places.map((place) => row[place] ?? ""));
      if (choice) return choice;
      throw new Error(
        `The line “${row.join(", ")}” is no choice with times like 2024-03-31T14:05:00Z. If a ` +
          "spreadsheet changed the times, give the file to --overrides and make the page again.",
      );
    });
  }

  readChoice([typedName, ...cells]) {
    const [start, east, north, verb, end] = cells.map((cell) => cell.trim());
    const [lon, lat] = [east, north].map((cell) =>
      cell ? Number(cell.replace(/^'/, "").replace(",", ".")) : null,
    );
    const name = this.nameMeant(typedName.replace(/^'('*\s*[=+\-@])/, "$1"));
    const [time, action] = [this.readTime(start, "start"), verb.toLowerCase()];
    const until = end ? this.readTime(end, "end") : null;
    const isSound = end
      ? !east && !north && until >= time
      : [lon, lat].every(Number.isFinite) && time > this.openEnds.start;
    return (
      isSound &&
      name &&
      ["keep", "remove"].includes(action) && { name, time, lon, lat, action, until }
    );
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

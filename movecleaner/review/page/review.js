// The fixes, and everything that the reviewer has chosen or is looking at.
// A fix is its place in the columns, which are sorted by track and time.

async function unpack(base64) {
  const letters = atob(base64);
  const bytes = new Uint8Array(letters.length).map((_, i) => letters.charCodeAt(i));
  const text = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(text).json();
}

function summed(differences) {
  let sum = 0;
  return Float64Array.from(differences, (difference) => (sum += difference));
}

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const sayCount = (count) => count.toLocaleString("en");
const sayTime = (ms) => new Date(ms).toISOString().slice(0, 19).replace("T", " ");

/** Quote a name for a CSV, guarded from spreadsheets in the way that io/spreadsheet.py undoes. */
function textCell(text) {
  const guarded = /^'*\s*[=+\-@]/.test(text) ? `'${text}` : text;
  return `"${guarded.replaceAll('"', '""')}"`;
}

class Review extends EventTarget {
  animal = null; // The track on show, or null for all.
  hiddenClasses = new Set();
  selected = null;
  hovered = null;
  period = null; // The times that the chart is zoomed to.
  choices = new Set(); // The fixes whose verdict the reviewer has reversed.

  constructor(data) {
    super();
    this.data = data;
    this.time = summed(data.time);
    this.lon = summed(data.lon).map((value) => value / 10 ** data.decimals);
    this.lat = summed(data.lat).map((value) => value / 10 ** data.decimals);
    this.logSpeed = summed(data.speed).map((value) => value / data.speedSteps);
    this.restoredEarlier = new Set(data.restored);

    const stops = summed(data.sizes);
    this.tracks = data.tracks.map((name, t) => ({
      name,
      start: stops[t] - data.sizes[t],
      stop: stops[t],
      colour: data.trackColours[t % data.trackColours.length],
    }));
    this.trackNumber = new Uint32Array(this.time.length);
    this.tracks.forEach(({ start, stop }, t) => this.trackNumber.fill(t, start, stop));

    this.outliers = Array.from(summed(data.removed.fix));
    this.outlierNumber = new Int32Array(this.time.length).fill(-1);
    this.outliers.forEach((fix, n) => (this.outlierNumber[fix] = n));
    this.kept = Uint8Array.from(this.outlierNumber, (n) => n < 0);
  }

  /** Change what is on show, and tell the views. */
  set(changes) {
    Object.assign(this, changes);
    this.dispatchEvent(new CustomEvent("change", { detail: changes }));
  }

  /** Call `listener` whenever one of the named things changes. */
  on(names, listener) {
    this.addEventListener("change", ({ detail }) => names.some((n) => n in detail) && listener());
  }

  get shownTracks() {
    return this.animal ? [this.animal] : this.tracks;
  }
  trackOf(fix) {
    return this.tracks[this.trackNumber[fix]];
  }
  classOf(fix) {
    return this.data.classes[this.data.removed.class[this.outlierNumber[fix]]];
  }
  reasonOf(fix) {
    return this.data.removed.reason[this.outlierNumber[fix]];
  }

  /** While the chart is zoomed, its period stands out: of the selected fix's track, if any. */
  standsOut(track) {
    return !this.period || this.selected === null || this.trackOf(this.selected) === track;
  }

  isInPeriod(fix) {
    return !this.period || (this.time[fix] >= this.period[0] && this.time[fix] <= this.period[1]);
  }

  isBold(fix) {
    return this.standsOut(this.trackOf(fix)) && this.isInPeriod(fix);
  }

  isShown(fix) {
    if (this.animal && this.trackOf(fix) !== this.animal) return false;
    return Boolean(this.kept[fix]) || !this.hiddenClasses.has(this.classOf(fix));
  }

  /** The fixes that get a marker: the outliers, and whatever a reviewer has touched. */
  marked() {
    const touched = [...this.choices, ...this.restoredEarlier].filter((fix) => !this.classOf(fix));
    return this.outliers.concat(touched).filter((fix) => this.isShown(fix));
  }

  verdictOf(fix) {
    if (this.choices.has(fix)) return this.kept[fix] ? "restored by you" : "removed by you";
    if (this.restoredEarlier.has(fix)) return "kept by an earlier review";
    return this.kept[fix] ? "kept" : this.classOf(fix).name.replaceAll("_", " ");
  }

  /** Widen a run of fixes until it has `count` kept neighbours on each side. */
  withNeighbours(first, last, count) {
    const { start, stop } = this.trackOf(first);
    for (let left = count; left && first > start;) left -= this.kept[--first];
    for (let left = count; left && last < stop - 1;) left -= this.kept[++last];
    return [first, last];
  }

  /** Keep or remove some fixes. */
  choose(fixes, keep) {
    for (const fix of fixes) {
      this.kept[fix] = keep;
      const wasKept = this.outlierNumber[fix] < 0;
      keep === wasKept ? this.choices.delete(fix) : this.choices.add(fix);
    }
    this.set({ choices: this.choices });
  }

  /** The choices of earlier reviews, then this one's, as the file that `overrides=` reads. */
  overridesCsv() {
    const own = [...this.choices]
      .sort((a, b) => a - b)
      .map((fix) => [
        this.trackOf(fix).name,
        this.time[fix],
        this.lon[fix],
        this.lat[fix],
        this.kept[fix] ? "keep" : "remove",
      ]);
    const lines = new Map();
    for (const [name, time, lon, lat, action] of this.data.earlier.concat(own)) {
      const place = [lon, lat].map((degrees) => degrees.toFixed(this.data.decimals));
      const key = [textCell(name), new Date(time).toISOString(), ...place].join();
      lines.delete(key); // Of two choices for one fix, the later line counts.
      lines.set(key, `${key},${action}\r\n`);
    }
    // The byte-order mark tells Excel that the names are in UTF-8.
    return `\ufefftrack_id,timestamp,lon,lat,action\r\n${[...lines.values()].join("")}`;
  }
}

// What the browser keeps of each animal between sittings.
// Other files on this computer may share the browser's store, and choices hold positions. So an
// entry is encrypted, with a key made of the animal's first fixes. Its name tells their times, by
// which a page with more data finds them again.

const NONCE_BYTES = 12,
  KEY_FIXES = 3;
const ENTRY = /^movecleaner ([-\d,]+) \w+$/;

const toBase64 = (bytes) => btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));

class Store {
  entries = new Map(); // Of each track: its `name` and `key`.
  writing = Promise.resolve();

  constructor(review) {
    this.review = review;
  }

  async entryOf(track, fixes) {
    const { time, lon, lat } = this.review;
    const known = JSON.stringify([track.name, fixes.map((fix) => [time[fix], lon[fix], lat[fix]])]);
    const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(known));
    const [mark] = new BigUint64Array(digest, 16);
    const uses = ["encrypt", "decrypt"];
    return {
      name: `movecleaner ${fixes.map((fix) => time[fix])} ${mark.toString(36)}`,
      key: await crypto.subtle.importKey("raw", digest.slice(0, 16), "AES-GCM", false, uses),
    };
  }

  /** Return each track that has an entry, with its state. */
  async read() {
    const { review } = this,
      states = new Map();
    for (const name of Object.keys(localStorage).filter((one) => ENTRY.test(one))) {
      const times = name.match(ENTRY)[1].split(",").map(Number);
      for (const track of review.tracks) {
        const fixes = times.map((time) => review.fixes.firstFrom(track, time));
        if (fixes.some((fix, n) => review.time[fix] !== times[n])) continue;
        const entry = await this.entryOf(track, fixes);
        if (entry.name !== name) continue;
        const [iv, bytes] = localStorage.getItem(name).split(" ").map(fromBase64);
        const text = await crypto.subtle.decrypt({ name: "AES-GCM", iv }, entry.key, bytes);
        this.entries.set(track, entry);
        states.set(track, JSON.parse(new TextDecoder().decode(text)));
        break;
      }
    }
    return states;
  }

  /** Each write waits for the one before, so that the last is what stays. */
  write(track, json) {
    const store = async () => {
      const length = Math.min(KEY_FIXES, track.stop - track.start);
      const fixes = Array.from({ length }, (_, n) => track.start + n);
      const { name, key } = this.entries.get(track) ?? (await this.entryOf(track, fixes));
      const iv = crypto.getRandomValues(new Uint8Array(NONCE_BYTES)),
        text = new TextEncoder().encode(json);
      const bytes = await crypto.subtle.encrypt({ name: "AES-GCM", iv }, key, text);
      localStorage.setItem(name, [iv, new Uint8Array(bytes)].map(toBase64).join(" "));
    };
    return (this.writing = this.writing.then(store, store));
  }
}

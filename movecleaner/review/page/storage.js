// What the browser keeps of each animal between sittings.
// Other files on this computer may share the browser's store, and choices hold positions. So an
// entry is encrypted, with a key made of the animal's first fixes. Its name tells their times, by
// which a page with more data finds them again.

const NONCE_BYTES = 12;
const KEY_FIXES = 3;
const ENTRY = /^movecleaner ([-\d,]+) \w+$/;
const toBase64 = (bytes) => btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));

async function entryFor(fixes) {
  const known = JSON.stringify([
    fixes[0].name,
    fixes.map(({ time, lon, lat }) => [time, lon, lat]),
  ]);
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(known));
  const [mark] = new BigUint64Array(digest, 16);
  const uses = ["encrypt", "decrypt"];
  const key = await crypto.subtle.importKey("raw", digest.slice(0, 16), "AES-GCM", false, uses);
  return { key, name: `movecleaner ${fixes.map(({ time }) => time)} ${mark.toString(36)}` };
}

/** Return the text of each track that has an entry. */
async function readStore() {
  const texts = new Map();
  for (const name of Object.keys(localStorage).filter((one) => ENTRY.test(one))) {
    const times = name.match(ENTRY)[1].split(",").map(Number);
    for (const track of tracks) {
      const fixes = times.map((time) => track.drawn[firstFrom(track.drawn, time)]);
      const entry = fixes.every((fix, n) => fix?.time === times[n]) && (await entryFor(fixes));
      if (entry.name !== name) continue;
      const [iv, bytes] = localStorage.getItem(name).split(" ").map(fromBase64);
      const text = await crypto.subtle.decrypt({ name: "AES-GCM", iv }, entry.key, bytes);
      track.entry = entry;
      texts.set(track, new TextDecoder().decode(text));
      break;
    }
  }
  return texts;
}

async function writeStore(track, text) {
  const { name, key } = track.entry ?? (await entryFor(track.drawn.slice(0, KEY_FIXES)));
  const iv = crypto.getRandomValues(new Uint8Array(NONCE_BYTES));
  const plain = new TextEncoder().encode(text);
  const bytes = await crypto.subtle.encrypt({ name: "AES-GCM", iv }, key, plain);
  localStorage.setItem(name, [iv, new Uint8Array(bytes)].map(toBase64).join(" "));
}

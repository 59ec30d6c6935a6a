// What the browser keeps of a study between sittings.
// Other files on this computer may share the browser's store, and choices hold positions. So the
// entry is encrypted, with a key that only a page of the same fixes has.

const NONCE_BYTES = 12;

class Store {
  writing = Promise.resolve();

  constructor(identity) {
    this.name = `movecleaner ${identity.slice(0, 32)}`;
    this.keyBytes = new TextEncoder().encode(identity.slice(32));
  }

  async cipher(way, iv, bytes) {
    const key = await crypto.subtle.importKey("raw", this.keyBytes, "AES-GCM", false, [way]);
    return new Uint8Array(await crypto.subtle[way]({ name: "AES-GCM", iv }, key, bytes));
  }

  async read() {
    const entry = localStorage.getItem(this.name);
    if (!entry) return {};
    const [iv, bytes] = entry.split(" ").map(fromBase64);
    return JSON.parse(new TextDecoder().decode(await this.cipher("decrypt", iv, bytes)));
  }

  /** Each write waits for the one before, so that the last is what stays. */
  write(state) {
    const store = async () => {
      const iv = crypto.getRandomValues(new Uint8Array(NONCE_BYTES));
      const bytes = await this.cipher(
        "encrypt",
        iv,
        new TextEncoder().encode(JSON.stringify(state)),
      );
      const base64 = (part) => btoa(Array.from(part, (byte) => String.fromCharCode(byte)).join(""));
      localStorage.setItem(this.name, [iv, bytes].map(base64).join(" "));
    };
    return (this.writing = this.writing.then(store, store));
  }
}

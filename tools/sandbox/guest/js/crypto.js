// Random values, digests and HMAC, as the web and Node offer them. Hive does the hashing.
"use strict";

({ ask, use, partOf }) => {
  const { bytesOf, joinBytes } = use("data");
  const { Buffer } = use("buffer");

  function checked(source) {
    if (source instanceof ArrayBuffer || ArrayBuffer.isView(source)) return bytesOf(source);
    throw new TypeError(`Expected bytes, not ${typeof source}. For text, use new TextEncoder().encode(text).`);
  }
  const nameOf = (algorithm) => `${algorithm?.name ?? algorithm}`;
  const digest = (algorithm, data, key) => Uint8Array.fromBase64(
    ask("hash", nameOf(algorithm).toLowerCase().replace("-", ""), checked(data).toBase64(), key?.toBase64() ?? null),
  );
  const same = (a, b) => a.length === b.length && !a.reduce((differs, byte, at) => differs | (byte ^ b[at]), 0);

  function onlyHmac(algorithm) {
    if (nameOf(algorithm).toUpperCase() === "HMAC") return;
    throw new TypeError(`crypto.subtle has only digests and HMAC here, not ${nameOf(algorithm)}.`);
  }
  const material = new WeakMap();
  const subtle = {
    digest: async (algorithm, data) => digest(algorithm, data).buffer,
    async importKey(format, data, algorithm, extractable, usages) {
      onlyHmac(algorithm);
      if (format !== "raw") throw new TypeError(`crypto.subtle imports only raw keys here, not ${format}.`);
      const key = { type: "secret", algorithm: { name: "HMAC", hash: { name: nameOf(algorithm.hash) } }, extractable, usages };
      material.set(key, checked(data).slice());
      return key;
    },
    async sign(algorithm, key, data) {
      onlyHmac(algorithm);
      if (!material.has(key)) throw new TypeError("The key must come from `await crypto.subtle.importKey(…)`.");
      return digest(key.algorithm.hash, data, material.get(key)).buffer;
    },
    verify: async (algorithm, key, signature, data) => same(checked(signature), bytesOf(await subtle.sign(algorithm, key, data))),
  };

  const textOrBytes = (source, encoding) => (typeof source === "string" ? Buffer.from(source, encoding) : checked(source).slice());
  function hasher(algorithm, key) {
    const parts = [];
    return {
      update(data, encoding) {
        parts.push(textOrBytes(data, encoding));
        return this;
      },
      digest(encoding) {
        const result = Buffer.from(digest(algorithm, joinBytes(parts), key));
        return encoding ? result.toString(encoding) : result;
      },
    };
  }

  const crypto = partOf("crypto", {
    subtle: partOf("crypto.subtle", subtle),
    get webcrypto() { return crypto; },
    createHash: (algorithm) => hasher(algorithm),
    createHmac: (algorithm, key) => hasher(algorithm, textOrBytes(key)),
    timingSafeEqual: (a, b) => same(checked(a), checked(b)),
    randomBytes: (size) => crypto.getRandomValues(Buffer.alloc(size)),
    getRandomValues(array) {
      bytesOf(array).set(Uint8Array.fromHex(ask("random", array.byteLength)));
      return array;
    },
    randomUUID() {
      const bytes = crypto.getRandomValues(new Uint8Array(16));
      bytes[6] = (bytes[6] & 0x0f) | 0x40;
      bytes[8] = (bytes[8] & 0x3f) | 0x80;
      return bytes.toHex().replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
    },
  });

  return { crypto };
};

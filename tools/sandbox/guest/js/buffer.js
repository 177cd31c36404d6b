// The part of Node's Buffer that turns text into bytes and back, as for base64.
"use strict";

({ use, partOf }) => {
  const { TextEncoder, fromUtf8, joinBytes } = use("data");
  const fromBase64 = (text) => Uint8Array.fromBase64(text.replaceAll("-", "+").replaceAll("_", "/").replaceAll("=", ""));
  const latin1 = { read: (text) => Uint8Array.from(text, (letter) => letter.charCodeAt(0)), write: (bytes) => atob(bytes.toBase64()) };
  const ENCODINGS = {
    utf8: { read: (text) => new TextEncoder().encode(text), write: (bytes) => fromUtf8(atob(bytes.toBase64())) },
    hex: { read: (text) => Uint8Array.fromHex(text), write: (bytes) => bytes.toHex() },
    base64: { read: fromBase64, write: (bytes) => bytes.toBase64() },
    base64url: { read: fromBase64, write: (bytes) => bytes.toBase64({ alphabet: "base64url", omitPadding: true }) },
    latin1, binary: latin1, ascii: latin1,
  };

  function encoding(name = "utf8") {
    const found = ENCODINGS[name.toLowerCase().replace("-", "")];
    if (!found) throw new TypeError(`Buffer has only these encodings here: ${Object.keys(ENCODINGS).join(", ")}.`);
    return found;
  }

  class Buffer extends Uint8Array {
    static from(source, name) {
      if (typeof source === "number") throw new TypeError("Buffer.from takes text or bytes, not a number.");
      return new Buffer(typeof source === "string" ? encoding(name).read(source) : source);
    }
    static alloc(size, filling = 0) {
      if (typeof filling !== "number") throw new TypeError("Buffer.alloc fills only with a number here.");
      return new Buffer(size).fill(filling);
    }
    static concat = (parts) => new Buffer(joinBytes(parts));
    static byteLength = (source, name) => Buffer.from(source, name).length;
    static isBuffer = (value) => value instanceof Buffer;
    toString(name, start, end) {
      return encoding(name).write(this.subarray(start, end));
    }
    indexOf(sought, from) {
      return latin1.write(this).indexOf(latin1.write(Buffer.from(typeof sought === "number" ? [sought] : sought)), from < 0 ? this.length + from : from);
    }
    includes(sought, from) {
      return this.indexOf(sought, from) >= 0;
    }
    equals(other) {
      return this.toHex() === other.toHex();
    }
    toJSON() {
      return { type: "Buffer", data: [...this] };
    }
  }

  return { Buffer: partOf("Buffer", Buffer) };
};

// Text as bytes, and copies.
"use strict";

() => {
  const bytesOf = (source) =>
    ArrayBuffer.isView(source)
      ? new Uint8Array(source.buffer, source.byteOffset, source.byteLength)
      : new Uint8Array(source ?? 0);
  function joinBytes(parts) {
    const whole = new Uint8Array(parts.reduce((size, part) => size + part.length, 0));
    parts.reduce((at, part) => (whole.set(part, at), at + part.length), 0);
    return whole;
  }
  // One whole character, or else the longest start of one, which stands for a single U+FFFD.
  const SEQUENCE = new RegExp(
    "([\xc2-\xdf]T|\xe0[\xa0-\xbf]T|\xed[\x80-\x9f]T|[\xe1-\xec\xee\xef]TT|\xf0[\x90-\xbf]TT|\xf4[\x80-\x8f]TT|[\xf1-\xf3]TTT)"
      .concat("|\xe0[\xa0-\xbf]|\xed[\x80-\x9f]|[\xe1-\xec\xee\xef]T|\xf0[\x90-\xbf]T?|\xf4[\x80-\x8f]T?|[\xf1-\xf3]TT?|[\x80-\xff]")
      .replaceAll("T", "[\x80-\xbf]"),
    "g",
  );
  // These two pass bytes as a string with one character for each.
  const toUtf8 = (text) => unescape(encodeURIComponent(String(text).toWellFormed()));
  const fromUtf8 = (binary) => binary.replace(SEQUENCE, (_, whole) => (whole ? decodeURIComponent(escape(whole)) : "\ufffd"));

  class TextEncoder {
    encoding = "utf-8";
    encode(text = "") {
      return Uint8Array.fromBase64(btoa(toUtf8(text)));
    }
  }

  class TextDecoder {
    encoding = "utf-8";
    constructor(label = "utf-8") {
      if (!/^utf-?8$/i.test(label)) throw new RangeError("TextDecoder reads only UTF-8 here.");
    }
    decode(source) {
      return fromUtf8(atob(bytesOf(source).toBase64())).replace(/^\ufeff/, "");
    }
  }

  function structuredClone(value) {
    const copies = new Map();
    return (function copy(item) {
      if (typeof item === "function") throw new DOMException("A function cannot be cloned.", "DataCloneError");
      if (typeof item !== "object" || item === null) return item;
      if (item instanceof Date || item instanceof RegExp) return new item.constructor(item);
      if (item instanceof ArrayBuffer || ArrayBuffer.isView(item)) return item.slice(0);
      if (copies.has(item)) return copies.get(item);
      const made = item instanceof Map ? new Map() : item instanceof Set ? new Set() : Array.isArray(item) ? [] : {};
      copies.set(item, made);
      if (item instanceof Map) item.forEach((each, key) => made.set(copy(key), copy(each)));
      else if (item instanceof Set) item.forEach((each) => made.add(copy(each)));
      else for (const [key, each] of Object.entries(item)) made[key] = copy(each);
      return made;
    })(value);
  }

  return { TextEncoder, TextDecoder, structuredClone, bytesOf, joinBytes, toUtf8, fromUtf8 };
};

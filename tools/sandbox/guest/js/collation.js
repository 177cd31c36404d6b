// Dictionary order, as English has it. QuickJS compares code points, which puts Z before a.
"use strict";

() => {
  const MARKS = "\t\n\v\f\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$"; // In order, and all before the digits.
  const ACCENTS = "\u0301\u0300\u0306\u0302\u030c\u030a\u0308\u030b\u0303\u0307\u0338\u0327\u0328\u0304";
  const SPELT_OUT = { ß: "ss\u0304", æ: "ae\u0304", œ: "oe\u0304", ø: "o\u0338", ł: "l\u0338", đ: "d\u0338" };
  const MAX_KEYS = 150_000; // Some tens of MB, of the 128 that code may use.
  const rank = (order) => (character) =>
    order.includes(character) ? String.fromCharCode(order.indexOf(character) + 1) : character;

  // Keys are in order by code point: first the letters, then the accents, then lower before upper case.
  function keyOf(text, numeric, sensitivity) {
    const whole = (numeric ? text.replace(/\d+/g, (digits) => digits.padStart(30, "0")) : text).normalize("NFD");
    const lower = whole.toLowerCase().replace(/[ßæœøłđ]/g, (letter) => SPELT_OUT[letter]);
    const bare = lower.replace(/[\u0300-\u036f]/g, "");
    const levels = [bare.replace(/[^a-z\d]/g, rank(MARKS)), "", ""];
    if (bare !== lower && ["accent", "variant"].includes(sensitivity)) {
      levels[1] = lower.replace(/[^\u0300-\u036f]/g, "\x01").replace(/[^\x01]/g, rank(` ${ACCENTS}`));
    }
    if (whole !== lower && ["case", "variant"].includes(sensitivity)) {
      const capitals = whole.replace(/[\u0300-\u036f]/g, "").replace(/\P{Lu}+$/u, "");
      levels[2] = capitals.replace(/\P{Lu}/gu, "0").replace(/[^0]/gu, "1");
    }
    return levels.join("\0");
  }

  function comparing(numeric, sensitivity) {
    const keys = new Map(); // A sort asks for each many times.
    function remember(text) {
      if (keys.size === MAX_KEYS) keys.clear();
      return keys.set(text, keyOf(String(text), numeric, sensitivity)).get(text);
    }
    return (first, second) => {
      const a = keys.get(first) ?? remember(first);
      const b = keys.get(second) ?? remember(second);
      return a < b ? -1 : Number(a > b);
    };
  }

  const made = {};
  return ({ numeric = false, sensitivity = "variant" }) =>
    (made[`${numeric} ${sensitivity}`] ??= comparing(numeric, sensitivity));
};

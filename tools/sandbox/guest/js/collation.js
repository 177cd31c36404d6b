// Dictionary order, as English has it. QuickJS compares code points, which puts Z before a.
"use strict";

() => {
  const MARKS = "\t\n\v\f\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$"; // In order, and all before the digits.
  const ACCENTS = "\u0301\u0300\u0306\u0302\u030c\u030a\u0308\u030b\u0303\u0307\u0338\u0327\u0328\u0304";
  const SPELT_OUT = { ß: "ss\u0304", æ: "ae\u0304", œ: "oe\u0304", ø: "o\u0338", ł: "l\u0338", đ: "d\u0338" };
  const LEVELS = { base: ["letters"], accent: ["letters", "accents"], case: ["letters", "cases"] };
  const MAX_KEYS = 20_000;
  const keys = [new Map(), new Map()]; // A sort asks for each many times.
  const rank = (order) => (character) =>
    order.includes(character) ? String.fromCharCode(order.indexOf(character) + 1) : character;

  function keyOf(text, numeric) {
    const known = keys[Number(numeric)];
    if (known.has(text)) return known.get(text);
    if (known.size === MAX_KEYS) known.clear();
    const whole = (numeric ? text.replace(/\d+/g, (digits) => digits.padStart(30, "0")) : text).normalize("NFD");
    const lower = whole.toLowerCase().replace(/[ßæœøłđ]/g, (letter) => SPELT_OUT[letter]);
    const key = {
      letters: lower.replace(/[\u0300-\u036f]/g, "").replace(/[^a-z\d]/g, rank(MARKS)),
      accents: lower.replace(/[^\u0300-\u036f]/g, "\0").replace(/[^\0]/g, rank(ACCENTS)),
      cases: whole.replace(/[\u0300-\u036f]/g, "").replace(/\P{Lu}/gu, "0").replace(/[^0]/gu, "1"),
    };
    known.set(text, key);
    return key;
  }

  function compare(first, second, { numeric, sensitivity }) {
    const [a, b] = [keyOf(String(first), Boolean(numeric)), keyOf(String(second), Boolean(numeric))];
    for (const level of LEVELS[sensitivity] ?? ["letters", "accents", "cases"]) {
      if (a[level] !== b[level]) return a[level] < b[level] ? -1 : 1;
    }
    return 0;
  }

  return { compare };
};

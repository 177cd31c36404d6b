"use strict";

({ ask, partOf }) => {
  const MAX_DEPTH = 6;

  function show(value, above = []) {
    if (typeof value === "string") return above.length ? JSON.stringify(value) : value;
    if (typeof value === "function") return `[Function ${value.name || "(anonymous)"}]`;
    if (typeof value !== "object" || value === null) return String(value);
    if (value instanceof Error || value instanceof RegExp) return String(value);
    if (typeof value.toJSON === "function") return show(value.toJSON(), above);
    if (above.includes(value)) return "[Circular]";
    if (above.length >= MAX_DEPTH) return "…";
    const inner = (item) => show(item, [...above, value]);
    const list = (items, each) => Array.from(items, (item) => each(item)).join(", ");
    if (Array.isArray(value) || ArrayBuffer.isView(value)) return `[${list(value, inner)}]`;
    if (value instanceof Set) return `Set {${list(value, inner)}}`;
    if (value instanceof Map) return `Map {${list(value, ([key, item]) => `${inner(key)} => ${inner(item)}`)}}`;
    if (value instanceof Promise) return "Promise {}";
    return `{${list(Object.entries(value), ([key, item]) => `${JSON.stringify(key)}: ${inner(item)}`)}}`;
  }

  function format([first, ...rest]) {
    if (typeof first === "string") first = first.replace(/%[sdifoO]/g, (mark) => (rest.length ? show(rest.shift()) : mark));
    return [first, ...rest].map((value) => show(value)).join(" ");
  }

  let room = true;
  const writer = (level) => (...values) => {
    room &&= ask("log", level, values.length ? format(values) : "");
  };
  const console = Object.fromEntries(["log", "info", "warn", "error", "debug"].map((level) => [level, writer(level)]));
  const started = new Map();
  Object.assign(console, {
    table: console.log, dir: console.log, group: console.log, groupEnd() {}, trace: console.debug,
    assert: (holds, ...values) => void (holds || console.error("Assertion failed", ...values)),
    time: (label = "default") => void started.set(label, performance.now()),
    timeEnd: (label = "default") => console.log(`${label}: ${(performance.now() - started.get(label)).toFixed(3)}ms`),
  });
  return { console: partOf("console", console) };
};

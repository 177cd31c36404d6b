// What `require` and `import` find, and the tool among a module's exports.
"use strict";

({ use, partOf }) => {
  const MODULES = {
    crypto: () => use("crypto").crypto,
    buffer: () => partOf("buffer", { Buffer: use("buffer").Buffer, Blob: use("forms").Blob }),
    url: () => partOf("url", use("url")),
    "timers/promises": () => partOf("timers/promises", {
      setTimeout: (delay, value) => new Promise((resolve) => setTimeout(resolve, delay, value)),
    }),
    "node-fetch": () => Object.assign(use("fetch").fetch, use("fetch"), { default: use("fetch").fetch }),
  };

  function require(name) {
    const key = `${name}`.replace(/^node:/, "");
    if (Object.hasOwn(MODULES, key)) return MODULES[key]();
    throw new ReferenceError(
      `The module ${name} is not available. There are only ${Object.keys(MODULES).join(", ")}. A tool makes requests with fetch.`,
    );
  }

  function toolAmong(exported) {
    const functions = Object.keys(exported ?? {}).filter((name) => typeof exported[name] === "function");
    const usual = functions.filter((name) => ["default", "run", "main", "handler", "execute"].includes(name));
    const likely = usual.length ? usual : functions;
    if (likely.length === 1) return exported[likely[0]].bind(exported);
    throw new TypeError(`The code must export one function as the tool. It exports ${functions.join(", ") || "none"}.`);
  }

  return { require, toolAmong };
};

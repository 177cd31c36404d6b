// Runs one call. Its value is the function that engine.py calls with the job, and then whenever no
// promise is left to run. Everything that a trivial call does not need is loaded on first use.
"use strict";

(() => {
  const { exchange, finish, load } = globalThis;
  for (const name of ["exchange", "finish", "load"]) delete globalThis[name];
  const { parse, stringify, rawJSON } = JSON;
  const evaluate = eval; // Called by another name, it sees only the globals.

  // JSON that never rounds an integer.
  const LONG_NUMBER = /\d{16}|\d[eE]\+?\d\d/;
  const unsafe = (value) => Number.isInteger(value) && !Number.isSafeInteger(value);
  const floats = new Set(); // Large numbers that arrived as floats, and so never claimed to be exact.
  JSON.parse = (text, reviver) => {
    if (!LONG_NUMBER.test(text)) return parse(text, reviver);
    return parse(text, function (key, value, context) {
      if (unsafe(value) && /^-?\d+$/.test(context.source)) value = BigInt(context.source);
      else if (unsafe(value)) floats.add(value);
      return typeof reviver === "function" ? reviver.call(this, key, value, context) : value;
    });
  };
  const read = JSON.parse;
  Object.defineProperty(BigInt.prototype, "toJSON", {
    value() { return rawJSON(String(this)); }, writable: true, configurable: true,
  });
  const write = (message) => stringify(message, (key, value) => {
    if (typeof value === "number") {
      if (!unsafe(value) || Math.abs(value) >= 1e21) return value;
      if (floats.has(value)) return rawJSON(value.toExponential());
      throw new RangeError(`${value} is too large for a JavaScript number to hold exactly. Use BigInt, or return it as text.`);
    }
    if (typeof value !== "object") return value;
    if (value instanceof Promise) throw new TypeError("A promise has no value yet: await it.");
    if (value instanceof Error) return { ...value, name: value.name, message: value.message };
    return value instanceof Map ? Object.fromEntries(value) : value instanceof Set ? [...value] : value;
  });

  // Questions to Hive, answered now or later.
  const unwrap = ({ value, error }, blank = error && new Error()) => {
    if (error) throw Object.assign(blank, error);
    return value;
  };
  const ask = (...question) => unwrap(read(exchange(write(question))));
  const pending = new Map();
  let lastId = 0;
  const start = (...question) => {
    const blank = new Error(); // Made now, so that its stack shows the line that asked.
    ask("start", ++lastId, question);
    return new Promise((resolve) => pending.set(lastId, resolve)).then((answer) => unwrap(answer, blank));
  };

  const timers = new Map();
  const schedule = (repeats) => (callback, delay, ...args) => {
    if (typeof callback !== "function") throw new TypeError("A timer needs a function.");
    const every = Math.min(Math.max(Number(delay) || 0, 0), 2 ** 31);
    timers.set(++lastId, { at: performance.now() + every, every, repeats, run: () => callback(...args) });
    return lastId;
  };
  const cancel = (id) => void timers.delete(id);

  function waitForEvent() {
    let id, timer;
    for (const [key, each] of timers) if (!timer || each.at < timer.at) [id, timer] = [key, each];
    if (!timer && !pending.size) return finish('{"exhausted":"events"}');
    const seconds = timer ? Math.max(timer.at - performance.now(), 0) / 1000 : null;
    const settled = (pending.size || seconds) && ask("wait", seconds);
    if (settled) {
      pending.get(settled[0])(settled[1]);
      pending.delete(settled[0]);
    } else if (timer) {
      if (timer.repeats) timer.at = performance.now() + timer.every;
      else timers.delete(id);
      timer.run();
    }
  }

  // QuickJS says only "not a function" of a missing method, so what is supplied in part names what it lacks.
  const partOf = (title, supplied) => new Proxy(supplied, {
    get(target, name, whole) {
      if (name === "default") return whole;
      if (name in target || typeof name !== "string" || name === "then" || name === "toJSON") return target[name];
      return function () { throw new TypeError(`${title}.${name} is not available here.`); };
    },
  });
  const modules = {};
  const use = (name) => (modules[name] ??= load(name)({ ask, start, use, evaluate, partOf }));
  const define = (owner, name, value) =>
    Object.defineProperty(owner, name, { value, writable: true, configurable: true })[name];
  for (const [module, names] of Object.entries({
    console: "console",
    url: "URL URLSearchParams",
    fetch: "fetch Headers Request Response AbortController AbortSignal",
    forms: "Blob File FormData",
    data: "TextEncoder TextDecoder structuredClone",
    crypto: "crypto",
    modules: "require",
    buffer: "Buffer",
    intl: "Intl",
  })) {
    for (const name of names.split(" ")) {
      Object.defineProperty(globalThis, name, {
        get: () => define(globalThis, name, use(module)[name]),
        set: (value) => define(globalThis, name, value),
        configurable: true,
      });
    }
  }
  // QuickJS has these, but ignores their options.
  for (const [type, name] of [
    [Number, "toLocaleString"], [BigInt, "toLocaleString"],
    [Date, "toLocaleString"], [Date, "toLocaleDateString"], [Date, "toLocaleTimeString"],
  ]) {
    define(type.prototype, name, function (locale, options) { return use("intl").localize(this, name, locale, options); });
  }
  let usualOrder;
  define(String.prototype, "localeCompare", function (other, locale, options) {
    if (locale || options) return use("intl").Intl.Collator(locale, options).compare(this, other);
    return (usualOrder ??= use("collation")({}))(this, other);
  });
  Object.assign(globalThis, {
    setTimeout: schedule(false), setInterval: schedule(true), clearTimeout: cancel, clearInterval: cancel,
    setImmediate: (callback, ...args) => setTimeout(callback, 0, ...args), global: globalThis,
  });

  const saveState = () => modules.state?.save();
  let progress = 0;
  const reportProgress = (value, status) => ask("progress", (progress = value ?? progress), String(status ?? ""));

  function toolkit({ agent, context, secrets }) {
    Object.defineProperty(agent, "runtimeParams", {
      get: () => use("state").values,
      set: (values) => use("state").replace(values),
    });
    const env = {};
    for (const name of secrets) Object.defineProperty(env, name, { get: () => ask("secret", name), enumerable: true });
    globalThis.process = {
      env: new Proxy(env, {
        get(declared, name) {
          if (name in declared || typeof name !== "string") return declared[name];
          ask("log", "warn", `process.env.${name} is undefined: the tool declares no such secret.`);
        },
      }),
    };
    return {
      agent, context, reportProgress,
      getSecret: async (name) => ask("secret", name),
      setMetadata: (values) => void ask("metadata", values),
      async callTool(name, args) {
        saveState();
        try {
          return await start("call_tool", name, args ?? {});
        } finally {
          saveState();
        }
      },
    };
  }

  const isUpdate = (value) => ["progress", "status", "result"].some((key) => value?.[key] !== undefined);
  async function stream(generator) {
    let result;
    for (;;) {
      const { done, value } = await generator.next();
      if (done && value === undefined) return result;
      if (done) {
        const wraps = value?.result !== undefined && Object.keys(value).every((key) => isUpdate({ [key]: true }));
        return wraps ? value.result : value;
      }
      if (!isUpdate(value)) throw new TypeError("A streaming tool yields {progress, status}, and at last {result}.");
      if (value.progress !== undefined || value.status !== undefined) reportProgress(value.progress, value.status);
      if ("result" in value) result = value.result;
    }
  }

  // javascript_source.py has made a tool's code into a function of `module` and `exports`.
  async function run(job) {
    if (job.mode === "script") return use("script").run(job.code);
    const program = evaluate(job.code);
    if (job.mode === "check") return job.modules.forEach((name) => require(name));
    const given = toolkit(job);
    Object.assign(globalThis, given);
    const module = { exports: {} };
    const exported = await program(module, module.exports)();
    const tool = typeof exported === "function" ? exported : use("modules").toolAmong(exported);
    const returned = tool(job.arguments, Object.assign(given, { fetch: (...args) => fetch(...args) }));
    return /Generator$/.test(returned?.[Symbol.toStringTag]) ? stream(returned) : returned;
  }

  function describe(error) {
    // With no memory left for an error, QuickJS throws null.
    if (error === null || (error instanceof InternalError && /out of memory/.test(error.message))) {
      return { exhausted: "memory" };
    }
    if (error instanceof RangeError && /call stack size/.test(error.message)) return { exhausted: "stack" };
    const message = typeof error === "object" ? (error.message ?? stringify(error)) : error;
    return { name: String(error?.name ?? "Error"), message: String(message), stack: String(error?.stack ?? "") };
  }

  function end(outcome) {
    try {
      saveState();
      finish(write(outcome()));
    } catch (error) {
      try {
        finish(stringify(describe(error)));
      } catch {
        finish('{"name":"Error","message":"The code threw a value that cannot be shown.","stack":""}');
      }
    }
  }
  const missing = (value) => ["undefined", "function", "symbol"].includes(typeof value);
  const fail = (error) => end(() => { throw error; });

  return (job) => {
    try {
      if (!job) return waitForEvent();
      run(read(job)).then((value) => end(() => ({ value: missing(value) ? null : value })), fail);
    } catch (error) {
      fail(error);
    }
  };
})();

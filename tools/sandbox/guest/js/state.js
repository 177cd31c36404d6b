// `agent.runtimeParams`. Loading this takes the conversation's turn: see state.py.
"use strict";

({ ask }) => {
  const values = ask("open_state");
  const kindOf = Object.getPrototypeOf;
  const isObject = (value) => typeof value === "object" && value !== null;

  // Updates in place, so that the code's own references to arrays and objects stay live.
  function refresh(held, fresh) {
    if (!isObject(held) || !isObject(fresh) || kindOf(held) !== kindOf(fresh)) return fresh;
    if (Array.isArray(held)) held.length = fresh.length;
    for (const key of Object.keys(held)) if (!Object.hasOwn(fresh, key)) delete held[key];
    for (const key of Object.keys(fresh)) {
      const value = refresh(Object.hasOwn(held, key) ? held[key] : null, fresh[key]);
      Object.defineProperty(held, key, { value, writable: true, enumerable: true, configurable: true });
    }
    return held;
  }

  return {
    values,
    replace(fresh) {
      if (!isObject(fresh) || Array.isArray(fresh)) throw new TypeError("agent.runtimeParams must be an object.");
      refresh(values, JSON.parse(JSON.stringify(fresh)));
    },
    save: () => refresh(values, ask("save_state", values)),
  };
};

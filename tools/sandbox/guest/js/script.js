// The Code Executor's JavaScript: statements, whose last expression is the value.
"use strict";

({ evaluate }) => {
  const MAX_SPLITS = 50;
  const asFunction = (body) => evaluate(`(async () => {${body}\n})`);

  function parses(code) {
    try {
      return asFunction(code);
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error;
    }
  }

  // A script cannot hold `await` or `return`. A function can, but must be told to return its last statement.
  function returningLast(code) {
    const whole = asFunction(code);
    const starts = [0, ...[...code.matchAll(/[\n;]/g)].map((found) => found.index + 1)];
    for (const at of starts.slice(-MAX_SPLITS).reverse()) {
      const [head, last] = [code.slice(0, at), code.slice(at).replace(/;[ \t]*(\/\/.*)?\s*$/, "")];
      const continues = /^\s*[-+*/([`]/.test(last) && /[^\s;}]\s*$/.test(head.slice(-200));
      const found = !continues && parses(head) && parses(`${head};return (${last}\n)`);
      if (found) return found;
    }
    return whole;
  }

  function isScript(code) {
    try {
      evaluate(`if (0) {${code}\n}`);
      return !/\bawait\b/.test(code);
    } catch {
      return false;
    }
  }

  return { run: (code) => (isScript(code) ? evaluate(code) : returningLast(code)()) };
};

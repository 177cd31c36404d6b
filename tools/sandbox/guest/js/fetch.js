"use strict";

({ start, use }) => {
  class Headers {
    #values = new Map(); // By lower-case name: [the name as written, the value].
    constructor(init) {
      for (const [name, value] of init?.[Symbol.iterator] ? init : Object.entries(init ?? {})) this.append(name, value);
    }
    get(name) { return this.#values.get(name.toLowerCase())?.[1] ?? null; }
    has(name) { return this.#values.has(name.toLowerCase()); }
    set(name, value) { this.#values.set(name.toLowerCase(), [name, `${value}`.trim()]); }
    append(name, value) { this.set(name, this.has(name) ? `${this.get(name)}, ${value}` : value); }
    delete(name) { this.#values.delete(name.toLowerCase()); }
    forEach(visit) { for (const [name, value] of this) visit(value, name, this); }
    entries() { return this.keys().map((name) => [name, this.get(name)]); }
    keys() { return [...this.#values.keys()].sort().values(); }
    values() { return this.keys().map((name) => this.get(name)); }
    [Symbol.iterator]() { return this.entries(); }
    toJSON() { return Object.fromEntries(this.#values.values()); }
  }

  class Response {
    #body;
    constructor(text = "", { status = 200, statusText = "", headers, url = "", redirected = false, base64 } = {}) {
      this.#body = { text: `${text ?? ""}`, base64 };
      Object.assign(this, { ok: status >= 200 && status < 300, status, statusText, url, redirected });
      this.headers = new Headers(headers);
    }
    async text() { return this.#body.text; }
    async json() {
      try {
        return JSON.parse(this.#body.text);
      } catch (error) {
        if (!(error instanceof SyntaxError)) throw error;
        throw new SyntaxError(`The reply (status ${this.status}) is not JSON. Check \`ok\`, or read it with text().`);
      }
    }
    async bytes() {
      return this.#body.base64 ? Uint8Array.fromBase64(this.#body.base64) : new TextEncoder().encode(this.#body.text);
    }
    async arrayBuffer() { return (await this.bytes()).buffer; }
    clone() { return this; } // A body can be read any number of times.
  }

  const listeners = Symbol("listeners");
  class AbortSignal {
    aborted = false;
    reason;
    [listeners] = new Set();
    static timeout(delay) {
      const controller = new AbortController();
      setTimeout(() => controller.abort(new DOMException("The operation timed out.", "TimeoutError")), delay);
      return controller.signal;
    }
    addEventListener(type, listener) { this[listeners].add(listener); }
    removeEventListener(type, listener) { this[listeners].delete(listener); }
    throwIfAborted() { if (this.aborted) throw this.reason; }
  }

  class AbortController {
    signal = new AbortSignal();
    abort(reason = new DOMException("The operation was aborted.", "AbortError")) {
      if (this.signal.aborted) return;
      Object.assign(this.signal, { aborted: true, reason });
      for (const listener of this.signal[listeners]) listener({ type: "abort", target: this.signal });
    }
  }

  function describeBody(body, headers) {
    if (body === undefined || body === null) return {};
    if (body instanceof ArrayBuffer || ArrayBuffer.isView(body)) return { base64: use("data").bytesOf(body).toBase64() };
    const isForm = typeof body === "object" && body instanceof use("url").URLSearchParams;
    if (typeof body === "object" && !isForm) throw new TypeError("The body of a fetch is text: use JSON.stringify(body).");
    const type = isForm ? "application/x-www-form-urlencoded" : "text/plain";
    if (!headers.has("content-type")) headers.set("Content-Type", `${type};charset=UTF-8`);
    return { text: `${body}` };
  }

  async function fetch(address, { method = "GET", headers: given, body, signal } = {}) {
    signal?.throwIfAborted();
    const headers = new Headers(given);
    const content = describeBody(body, headers);
    if (body != null && /^(GET|HEAD)$/i.test(method)) throw new TypeError(`A ${method} cannot have a body: set \`method\`.`);
    const sent = start("fetch", { url: `${address}`, method, headers, ...content });
    const aborted = new Promise((_, reject) => signal?.addEventListener("abort", () => reject(signal.reason)));
    const reply = await Promise.race([sent, aborted]);
    return new Response(reply.text, reply);
  }

  return { fetch, Headers, Response, AbortController, AbortSignal };
};

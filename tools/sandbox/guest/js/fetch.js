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
    static json = (value, init) => new Response(JSON.stringify(value), init);
    get body() { throw new TypeError("A reply's body is no stream here: read it with text(), json() or bytes()."); }
    async blob() { return new (use("forms").Blob)([await this.bytes()], { type: this.headers.get("content-type") ?? "" }); }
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
    toJSON() { throw new TypeError("A Response is no result: return the value itself, or `await response.json()`."); }
    clone() { return this; } // A body can be read any number of times.
  }

  class Request {
    constructor(address, options) {
      Object.assign(this, { method: "GET" }, address instanceof Request ? address : { url: `${address}` });
      for (const [name, value] of Object.entries(options ?? {})) if (value !== undefined && name !== "url") this[name] = value;
      this.headers = new Headers(this.headers);
    }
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
    static any(signals) {
      const controller = new AbortController();
      for (const signal of signals) {
        if (signal.aborted) controller.abort(signal.reason);
        signal.addEventListener("abort", () => controller.abort(signal.reason));
      }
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
    const packed = typeof body === "object" && use("forms").pack(body);
    if (packed) {
      // Only this type names the boundary, so a bare multipart/form-data of the author's would spoil the form.
      if (packed.type && /^(multipart\/form-data)?$/i.test(headers.get("content-type") ?? "")) headers.set("Content-Type", packed.type);
      return { base64: packed.bytes.toBase64() };
    }
    const isForm = typeof body === "object" && body instanceof use("url").URLSearchParams;
    if (typeof body === "object" && !isForm) throw new TypeError("The body of a fetch is text: use JSON.stringify(body).");
    const type = isForm ? "application/x-www-form-urlencoded" : "text/plain";
    if (!headers.has("content-type")) headers.set("Content-Type", `${type};charset=UTF-8`);
    return { text: `${body}` };
  }

  async function fetch(address, options) {
    const { url, method, headers, body, signal, redirect = "follow", ...others } = new Request(address, options);
    // Other clients take these. Left out in silence, they would send another request than the author meant.
    const foreign = ["params", "query", "data", "json", "auth"].find((name) => name in others);
    if (foreign) throw new TypeError(`fetch has no option \`${foreign}\`. Use the URL, \`headers\` and \`body\`.`);
    signal?.throwIfAborted();
    const content = describeBody(body, headers);
    if (body != null && /^(GET|HEAD)$/i.test(method)) throw new TypeError(`A ${method} cannot have a body: set \`method\`.`);
    const sent = start("fetch", { url, method, headers, follow: redirect === "follow", ...content });
    const aborted = new Promise((_, reject) => signal?.addEventListener("abort", () => reject(signal.reason)));
    const reply = await Promise.race([sent, aborted]);
    if (redirect === "error" && [301, 302, 303, 307, 308].includes(reply.status)) throw new TypeError("The service redirected.");
    return new Response(reply.text, reply);
  }

  return { fetch, Headers, Request, Response, AbortController, AbortSignal };
};

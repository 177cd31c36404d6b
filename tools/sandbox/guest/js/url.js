// URL and URLSearchParams, for addresses with a host. Hive reads the address again before it connects.
"use strict";

({ use }) => {
  const { toUtf8, fromUtf8 } = use("data");
  const percent = (text, unsafe) =>
    toUtf8(text).replace(unsafe, (byte) => `%${byte.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`);
  const encodeField = (text) => percent(text, /[^\w*.\- ]/g).replaceAll(" ", "+");
  const decodeField = (text) =>
    fromUtf8(toUtf8(text.replaceAll("+", " ")).replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(parseInt(hex, 16))));
  const fieldsOf = (query) =>
    query.replace(/^\?/, "").split("&").filter(Boolean).map((field) => /^([^=]*)=?(.*)$/s.exec(field).slice(1).map(decodeField));

  let bind; // Ties a URLSearchParams to the URL that it belongs to.
  class URLSearchParams {
    #fields;
    #changed = () => {};
    static {
      bind = (params, query, changed) => {
        params.#fields = fieldsOf(query);
        params.#changed = changed;
      };
    }
    constructor(init) {
      if (typeof init !== "object" || init === null) this.#fields = fieldsOf(String(init ?? ""));
      else this.#fields = [...(init[Symbol.iterator] ? init : Object.entries(init))].map(([name, value]) => [`${name}`, `${value}`]);
    }
    #update(fields) {
      this.#fields = fields;
      this.#changed();
    }
    #matches = (name, value) => (field) => field[0] === `${name}` && (value === undefined || field[1] === `${value}`);
    get size() { return this.#fields.length; }
    get(name) { return this.getAll(name)[0] ?? null; }
    getAll(name) { return this.#fields.filter(this.#matches(name)).map((field) => field[1]); }
    has(name, value) { return this.#fields.some(this.#matches(name, value)); }
    append(name, value) {
      this.#fields.push([`${name}`, `${value}`]);
      this.#changed();
    }
    delete(name, value) { this.#update(this.#fields.filter((field) => !this.#matches(name, value)(field))); }
    set(name, value) {
      const first = this.#fields.find(this.#matches(name));
      if (!first) return this.append(name, value);
      first[1] = `${value}`;
      this.#update(this.#fields.filter((field) => field === first || field[0] !== first[0]));
    }
    sort() { this.#update(this.#fields.toSorted(([a], [b]) => (a < b ? -1 : a > b ? 1 : 0))); }
    forEach(visit) { for (const [name, value] of this) visit(value, name, this); }
    entries() { return this.#fields.values().map((field) => [...field]); }
    keys() { return this.entries().map((field) => field[0]); }
    values() { return this.entries().map((field) => field[1]); }
    [Symbol.iterator]() { return this.entries(); }
    toString() { return this.#fields.map((field) => field.map(encodeField).join("=")).join("&"); }
  }

  const DEFAULT_PORTS = { "http:": "80", "https:": "443", "ws:": "80", "wss:": "443", "ftp:": "21" };
  const REFERENCE = /^([a-z][a-z\d+.-]*:)?(?:\/\/([^/?#]*))?([^?#]*)(\?[^#]*)?(#.*)?$/is;
  const AUTHORITY = /^(?:([^:]*)(?::(.*))?@)?(\[[\da-f:.]+\]|[^\s:@[\]<>^|%/?#\\]+)(?::(\d*))?$/is;
  const invalid = () => new TypeError("Invalid URL"); // The address is left out: it may hold a secret.

  function withoutDots(path) {
    const segments = path.replace(/^\//, "").split("/");
    const kept = [];
    segments.forEach((segment, at) => {
      const dots = segment.replace(/%2e/gi, ".");
      if (dots === "..") kept.pop();
      if (dots !== "." && dots !== "..") kept.push(segment);
      else if (at === segments.length - 1) kept.push("");
    });
    return `/${kept.join("/")}`;
  }

  class URL {
    #parts = { protocol: "", username: "", password: "", hostname: "", port: "", pathname: "", search: "", hash: "" };
    #params = new URLSearchParams();

    constructor(address, base) {
      this.#parse(address, base === undefined ? null : new URL(base));
    }
    static canParse(address, base) { return URL.parse(address, base) !== null; }
    static parse(address, base) {
      try {
        return new URL(address, base);
      } catch {
        return null;
      }
    }

    #parse(address, base) {
      const text = `${address}`.trim().replace(/[\t\r\n]/g, "").replace(/^[^?#]*/, (head) => head.replaceAll("\\", "/"));
      let [, protocol, authority, path, search, hash] = REFERENCE.exec(text);
      if (!protocol && !base?.host) throw invalid();
      this.protocol = protocol ?? base.protocol;
      if (!protocol && authority === undefined) {
        authority = `${base.username}:${base.password}@${base.host}`;
        if (!path) search ??= base.search;
        if (!path.startsWith("/")) path = path ? base.pathname.replace(/[^/]*$/, "") + path : base.pathname;
      }
      const found = authority ? AUTHORITY.exec(authority) : this.protocol in DEFAULT_PORTS ? null : [];
      if (!found || found[4] > 65535) throw invalid();
      const [, username = "", password = "", hostname = "", port = ""] = found;
      Object.assign(this, { username, password, hostname, port, pathname: path, search: search ?? "", hash: hash ?? "" });
    }

    static {
      const marked = (mark, unsafe) => (text) => {
        const rest = text.startsWith(mark) ? text.slice(1) : text;
        return rest && mark + percent(rest, unsafe);
      };
      const credential = (text) => percent(text, /[^\w!$%&'()*+,.~-]/g);
      const cleaners = {
        protocol: (text) => `${text.split(":")[0].toLowerCase()}:`,
        username: credential,
        password: credential,
        hostname: (text) => text.toLowerCase().split(/[/?#\\]/)[0],
        port: (text, url) => (!text || `${parseInt(text)}` === DEFAULT_PORTS[url.protocol] ? "" : `${parseInt(text)}`),
        pathname: (text, url) => (url.hostname ? withoutDots(percent(text, /[^!-~]|["#<>?`{}]/g)) : text),
        search: marked("?", /[^!-~]|["#<>']/g),
        hash: marked("#", /[^!-~]|["<>`]/g),
      };
      for (const [name, clean] of Object.entries(cleaners)) {
        Object.defineProperty(this.prototype, name, {
          get() { return this.#parts[name]; },
          set(value) {
            this.#parts[name] = clean(`${value}`, this);
            if (name !== "search") return;
            bind(this.#params, this.search, () => (this.#parts.search = this.#params.size ? `?${this.#params}` : ""));
          },
        });
      }
    }

    get searchParams() { return this.#params; }
    get host() { return this.hostname + (this.port && `:${this.port}`); }
    set host(value) {
      const { hostname, port } = new URL(`${this.protocol}//${value}`);
      Object.assign(this, { hostname, port: port || this.port });
    }
    get origin() { return this.protocol in DEFAULT_PORTS ? `${this.protocol}//${this.host}` : "null"; }
    get href() {
      const credentials = this.username || this.password ? `${this.username}${this.password && `:${this.password}`}@` : "";
      return this.protocol + (this.host && `//${credentials}${this.host}`) + this.pathname + this.search + this.hash;
    }
    set href(value) { this.#parse(value, null); }
    toString() { return this.href; }
    toJSON() { return this.href; }
  }

  return { URL, URLSearchParams };
};

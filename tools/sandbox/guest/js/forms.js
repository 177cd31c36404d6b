// Blob, File and FormData, and their bytes as the body of a request.
"use strict";

({ use }) => {
  const { TextEncoder, TextDecoder, bytesOf, joinBytes } = use("data");
  const contents = new WeakMap();
  const isBytes = (part) => part instanceof ArrayBuffer || ArrayBuffer.isView(part);
  const bytesOfPart = (part) => contents.get(part) ?? (isBytes(part) ? bytesOf(part) : new TextEncoder().encode(`${part}`));

  class Blob {
    constructor(parts = [], { type = "" } = {}) {
      contents.set(this, joinBytes(Array.from(parts, bytesOfPart)));
      this.size = contents.get(this).length;
      this.type = /^[ -~]*$/.test(type) ? type.toLowerCase() : "";
    }
    async bytes() { return contents.get(this).slice(); }
    async arrayBuffer() { return (await this.bytes()).buffer; }
    async text() { return new TextDecoder().decode(contents.get(this)); }
  }

  class File extends Blob {
    constructor(parts, name, options) {
      super(parts, options);
      this.name = `${name}`;
    }
  }

  function field(name, value, filename) {
    if (value instanceof Blob) return [`${name}`, new File([value], filename ?? value.name ?? "blob", value)];
    if (filename !== undefined || isBytes(value)) throw new TypeError("A file in FormData must be a Blob: use new Blob([data]).");
    return [`${name}`, `${value}`];
  }

  class FormData {
    #fields = [];
    append(...given) { this.#fields.push(field(...given)); }
    set(name, ...rest) {
      const at = this.#fields.findIndex(([key]) => key === `${name}`);
      this.delete(name);
      this.#fields.splice(at < 0 ? this.#fields.length : at, 0, field(name, ...rest));
    }
    delete(name) { this.#fields = this.#fields.filter(([key]) => key !== `${name}`); }
    getAll(name) { return this.#fields.filter(([key]) => key === `${name}`).map(([, value]) => value); }
    get(name) { return this.getAll(name)[0] ?? null; }
    has(name) { return this.get(name) !== null; }
    forEach(visit) { for (const [name, value] of this) visit(value, name, this); }
    entries() { return this.#fields.values(); }
    keys() { return this.entries().map(([name]) => name); }
    values() { return this.entries().map(([, value]) => value); }
    [Symbol.iterator]() { return this.entries(); }
  }

  const withCrlf = (text) => text.replace(/\r\n?|\n/g, "\r\n");
  const quoted = (text) => `"${text.replace(/["\r\n]/g, encodeURIComponent)}"`;

  function multipart(form) {
    const boundary = `hive-${use("crypto").crypto.randomUUID()}`;
    const parts = [...form].flatMap(([name, value]) => {
      const head = `--${boundary}\r\nContent-Disposition: form-data; name=${quoted(withCrlf(name))}`;
      if (typeof value === "string") return [`${head}\r\n\r\n${withCrlf(value)}\r\n`];
      return [`${head}; filename=${quoted(value.name)}\r\nContent-Type: ${value.type || "application/octet-stream"}\r\n\r\n`, value, "\r\n"];
    });
    return new Blob([...parts, `--${boundary}--\r\n`], { type: `multipart/form-data; boundary=${boundary}` });
  }

  function pack(body) {
    const blob = body instanceof FormData ? multipart(body) : body;
    return blob instanceof Blob && { type: blob.type, bytes: contents.get(blob) };
  }

  return { Blob, File, FormData, pack };
};

// Splits code into the few kinds of token that the editor colours.
const quoted = (mark) => String.raw`${mark}(?:\\.|[^\\${mark}\n])*${mark}?`;
const words = (list) => String.raw`(?<![\w$.])(?:${list.replaceAll(" ", "|")})\b`;
const literals = (list) => String.raw`${words(list)}|\b\d[\w.]*`;
const BLOCK_COMMENT = String.raw`/\*[^]*?(?:\*/|$)`;

const GRAMMARS = {
  javascript: {
    comment: `//.*|${BLOCK_COMMENT}`,
    string: [quoted('"'), quoted("'"), "`(?:\\\\[^]|[^\\\\`])*`?", String.raw`(?<=[(=,:] ?)/(?:\\.|[^\\/\n])+/`].join("|"),
    keyword: words(
      "async await break case catch class const continue default delete do else extends finally for function if in " +
        "instanceof let new of return switch this throw try typeof var void while yield",
    ),
    literal: literals("true false null undefined NaN Infinity"),
  },
  python: {
    comment: "#.*",
    string: String.raw`(?:\b[fFrRbB]{1,2})?(?:"""[^]*?(?:"""|$)|'''[^]*?(?:'''|$)|${quoted('"')}|${quoted("'")})`,
    keyword: words(
      "and as assert async await break case class continue def elif else except finally for from global if import in is " +
        "lambda match nonlocal not or pass raise return try while with",
    ),
    literal: literals("True False None"),
  },
  sql: {
    comment: `--.*|${BLOCK_COMMENT}`,
    string: "'[^']*'?",
    keyword: words(
      "all and as asc between by case cast cross desc distinct else end except exists from full group having ilike in " +
        "inner intersect is join left like limit not offset on or order outer over partition recursive right select then " +
        "union using when where with",
    ),
    literal: String.raw`(?<!:):\w+|${literals("true false null")}`,
  },
  json: {
    keyword: String.raw`"(?:\\.|[^\\"\n])*"(?=\s*:)`,
    string: quoted('"'),
    literal: literals("true false null"),
  },
};

/** The code's lines, each a list of [kind, text]. Plain text has no kind. */
export function tokenize(code, language) {
  const source = Object.entries(GRAMMARS[language]).map(([kind, pattern]) => `(?<${kind}>${pattern})`).join("|");
  const lines = [[]];
  const add = (kind, text) => text.split("\n").forEach((part, index) => {
    if (index) lines.push([]);
    if (part) lines.at(-1).push([kind, part]);
  });
  let end = 0;
  for (const found of code.matchAll(new RegExp(source, language === "sql" ? "gi" : "g"))) {
    add("", code.slice(end, found.index));
    add(Object.keys(found.groups).find((kind) => found.groups[kind]), found[0]);
    end = found.index + found[0].length;
  }
  add("", code.slice(end));
  return lines;
}

// The common uses of Intl, in American English. Anything else is refused rather than guessed at.
"use strict";

({ ask, use, partOf }) => {
  const MONTHS = "January February March April May June July August September October November December".split(" ");
  const WEEKDAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");
  const SYMBOLS = { USD: "$", EUR: "€", GBP: "£", JPY: "¥", INR: "₹", KRW: "₩", CAD: "CA$", AUD: "A$" };
  const DATE_FIELDS = { weekday: /long|short/, year: /./, month: /numeric|2-digit|long|short/, day: /./ };
  const TIME_FIELDS = { hour: /./, minute: /./, second: /./ };
  const WHOLE_DATE = { year: "numeric", month: "numeric", day: "numeric" };
  const WHOLE_TIME = { hour: "numeric", minute: "numeric", second: "numeric" };
  const STYLES = {
    dateStyle: {
      full: { ...WHOLE_DATE, weekday: "long", month: "long" }, long: { ...WHOLE_DATE, month: "long" },
      medium: { ...WHOLE_DATE, month: "short" }, short: { ...WHOLE_DATE, year: "2-digit" },
    },
    timeStyle: { medium: WHOLE_TIME, short: { hour: "numeric", minute: "numeric" } },
  };

  function accept(locale, options, allowed) {
    if (![undefined, "default", "en", "en-US"].includes([locale].flat()[0])) {
      throw new RangeError(`Only the locale en-US is available here, not ${locale}.`);
    }
    for (const [name, value] of Object.entries(options)) {
      if (value !== undefined && !allowed[name]?.test(value)) {
        throw new RangeError(`The format option ${name}: ${value} is not available here.`);
      }
    }
  }

  // Rounds half up on the decimal digits, as Intl does: toFixed would turn 1.005 into 1.00.
  function digitsOf(magnitude, shift, places) {
    const [mantissa, exponent = 0] = String(magnitude).split("e");
    const [whole, fraction = ""] = mantissa.split(".");
    const scale = BigInt(Number(exponent) + shift + places - fraction.length);
    const digits = BigInt(whole + fraction);
    const rounded = scale >= 0 ? digits * 10n ** scale : (digits + 10n ** -scale / 2n) / 10n ** -scale;
    const text = String(rounded).padStart(places + 1, "0");
    return [text.slice(0, text.length - places), text.slice(text.length - places)];
  }

  function NumberFormat(locale, options = {}) {
    accept(locale, options, {
      style: /decimal|currency|percent/, currency: /^[A-Z]{3}$/, useGrouping: /true|false/,
      minimumFractionDigits: /^\d\d?$/, maximumFractionDigits: /^\d\d?$/,
    });
    const { style, currency, useGrouping = true, minimumFractionDigits, maximumFractionDigits } = options;
    if (style === "currency" && !currency) throw new TypeError("The currency style needs a currency, such as USD.");
    const usual = style === "currency" && !["JPY", "KRW"].includes(currency) ? 2 : 0;
    const least = minimumFractionDigits ?? Math.min(usual, maximumFractionDigits ?? usual);
    const most = maximumFractionDigits ?? Math.max(least, ["currency", "percent"].includes(style) ? usual : 3);
    const prefix = style === "currency" ? (SYMBOLS[currency] ?? `${currency}\u00a0`) : "";
    return partOf("Intl.NumberFormat", {
      format(given) {
        const value = typeof given === "bigint" ? given : Number(given);
        if (typeof value === "number" && !isFinite(value)) return String(value).replace("Infinity", "∞");
        let [whole, fraction] = digitsOf(value < 0 ? -value : value, style === "percent" ? 2 : 0, most);
        if (useGrouping) whole = whole.replace(/\B(?=(\d{3})+$)/g, ",");
        fraction = fraction.replace(/0+$/, "").padEnd(least, "0");
        return `${value < 0 ? "-" : ""}${prefix}${whole}${fraction && `.${fraction}`}${style === "percent" ? "%" : ""}`;
      },
    });
  }

  const number = (value, style) => (style === "2-digit" ? String(value).padStart(2, "0").slice(-2) : String(value));
  const word = (name, style) => (style === "short" ? name.slice(0, 3) : name);

  function writeDate(local, { weekday, year, month, day }) {
    const dayName = weekday && word(WEEKDAYS[local.getUTCDay()], weekday);
    const [yearText, dayText] = [year && number(local.getUTCFullYear(), year), day && number(local.getUTCDate(), day)];
    const join = (separator, ...parts) => parts.filter(Boolean).join(separator);
    if (month !== "long" && month !== "short") {
      return join(", ", dayName, join("/", month && number(local.getUTCMonth() + 1, month), dayText, yearText));
    }
    const monthName = word(MONTHS[local.getUTCMonth()], month);
    return join(", ", dayName, join(day ? ", " : " ", join(" ", monthName, dayText), yearText));
  }

  function writeTime(local, { hour, minute, second, hour12 = true }) {
    const hours = local.getUTCHours();
    const parts = [
      hour && (hour12 ? number(hours % 12 || 12, hour) : number(hours, "2-digit")),
      minute && number(local.getUTCMinutes(), "2-digit"),
      second && number(local.getUTCSeconds(), "2-digit"),
    ];
    return parts.filter(Boolean).join(":") + (hour && hour12 ? (hours < 12 ? " AM" : " PM") : "");
  }

  const names = (options, fields) => Object.keys(fields).some((field) => options[field]);

  function DateTimeFormat(locale, options = {}) {
    accept(locale, options, {
      ...DATE_FIELDS, ...TIME_FIELDS, hour12: /true|false/, timeZone: /./,
      dateStyle: /full|long|medium|short/, timeStyle: /medium|short/,
    });
    options = { ...options, ...STYLES.dateStyle[options.dateStyle], ...STYLES.timeStyle[options.timeStyle] };
    if (!names(options, { ...DATE_FIELDS, ...TIME_FIELDS })) options = { ...options, ...WHOLE_DATE };
    const { timeZone = "UTC" } = options;
    return partOf("Intl.DateTimeFormat", {
      resolvedOptions: () => ({ ...options, locale: "en-US", timeZone }),
      format(date = Date.now()) {
        if (isNaN(date)) throw new RangeError("Invalid time value");
        const offset = timeZone === "UTC" ? 0 : ask("zone_offset", timeZone, Math.floor(date / 1000));
        const local = new Date(Number(date) + offset * 60_000);
        const separator = options.month === "long" ? " at " : ", ";
        return [writeDate(local, options), writeTime(local, options)].filter(Boolean).join(separator);
      },
    });
  }

  function localize(value, method, locale, options = {}) {
    if (!(value instanceof Date)) return NumberFormat(locale, options).format(value.valueOf());
    if (isNaN(value)) return "Invalid Date";
    const wanted = { ...(!method.includes("Time") && WHOLE_DATE), ...(!method.includes("Date") && WHOLE_TIME) };
    const chosen = names(options, { ...wanted, ...STYLES }) || (wanted.day && options.weekday);
    return DateTimeFormat(locale, chosen ? options : { ...options, ...wanted }).format(value);
  }

  function Collator(locale, options = {}) {
    accept(locale, options, { numeric: /true|false/, sensitivity: /base|accent|case|variant/ });
    return { compare: use("collation")(options) };
  }

  return { Intl: partOf("Intl", { NumberFormat, DateTimeFormat, Collator }), localize };
};

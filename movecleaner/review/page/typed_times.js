// Times as people type them, and as spreadsheets save them.

const TYPED_TIME = new RegExp(
  String.raw`^(\d{1,4})[-/.](\d\d?)[-/.](\d{1,4})` +
    String.raw`(?:(?:T|\s+)(\d\d?)[:.](\d\d)(?:[:.](\d\d)([.,]\d+)?)?\s*(?:([ap])m)?)?` +
    String.raw`\s*(?:Z|UTC|GMT|([+-]\d\d):?(\d\d)?)?$`,
  "i",
);
const EXCEL_DAYS_AT_1970 = 25569;
const LAST_SHORT_YEAR = 68; // 68 is 2068, and 69 is 1969.

/**
 * Return the milliseconds of a time, or NaN, and how many it takes in: a date is the whole day.
 * Unless `order` is "day" or "month", the year must come first.
 */
function readTyped(text, order) {
  if (order && /^\d{5}([.,]\d+)?$/.test(text)) {
    const days = Number(text.replace(",", ".")) - EXCEL_DAYS_AT_1970;
    const ms = 1000 * Math.round((days * DAY) / 1000);
    return [ms, [DAY, MINUTE, 1000].find((unit) => ms % unit === 0)];
  }
  const spelledOut = text
    .replace(/^(\d{4})(\d\d)(\d\d)(?!\d)/, "$1-$2-$3")
    .replace(/(?<=\d[T ])(\d\d)(\d\d)(\d\d)/, "$1:$2:$3");
  const [, a = "", b, c, hour, minute, second, fraction, half, zoneHours, zoneMinutes] =
    spelledOut.match(TYPED_TIME) ?? [];
  const inOrder = a.length === 4 ? [a, b, c] : { day: [c, b, a], month: [c, a, b] }[order];
  let [year, month, day] = (inOrder ?? []).map(Number);
  if (year < 100) year += year > LAST_SHORT_YEAR ? 1900 : 2000;
  const date = new Date(Date.UTC(year, month - 1, day));
  // Browsers take 31 April for 1 May.
  if (date.getUTCMonth() !== month - 1 || hour > 24 || minute > 59 || second > 60) return [NaN];
  const hours = half ? (hour % 12) + (half.toLowerCase() === "p" ? 12 : 0) : (hour ?? 0);
  const zone = zoneHours ? zoneHours * HOUR + (zoneHours[0] + (zoneMinutes ?? 0)) * MINUTE : 0;
  const ms = Number(fraction?.slice(1, 4).padEnd(3, "0") ?? 0);
  return [
    Number(date) + hours * HOUR + (minute ?? 0) * MINUTE + (second ?? 0) * 1000 + ms - zone,
    fraction ? 1 : second ? 1000 : hour ? MINUTE : DAY,
  ];
}

/** Read the `start` or the `end` of a span, or give NaN. An end takes in its day or minute. */
function readTime(text, side, order) {
  if (text.toLowerCase() === side) return OPEN[side];
  const [ms, length] = readTyped(text, order);
  return side === "start" ? ms : ms + length - 1;
}

// Moments, in the reader's own time zone.

export const date = (when) => when.toLocaleDateString("en-GB", { day: "numeric", month: "short", year: "numeric" });
export const clock = (when) => when.toLocaleTimeString("en-GB", { hour: "2-digit", minute: "2-digit" });
/** Such as "GMT+9". */
export const zone = (when) =>
  new Intl.DateTimeFormat("en-GB", { timeZoneName: "shortOffset" }).formatToParts(when).find(({ type }) => type === "timeZoneName").value;

/** Of milliseconds, or of an ISO time that has its offset. */
export function moment(given) {
  const when = new Date(given);
  return given && `${date(when)}, ${clock(when)} ${zone(when)}`;
}

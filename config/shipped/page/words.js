// Figures as people read them. A line never breaks between a figure and its unit.

const threeDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

/** @type {(figure: string | number, unit: string) => string} */
const withUnit = (figure, unit) => `${figure}\u00a0${unit}`;

/** @type {(value: Figure, unit?: Unit) => string} */
export function amount(value, unit = "w") {
  if (value === null) return "unknown";
  const size = Math.abs(value);
  if (unit === "a") return withUnit(threeDigits.format(value), "A");
  if (size >= 999_500) return withUnit(threeDigits.format(value / 1e6), "MW");
  if (size >= 999.5) return withUnit(threeDigits.format(value / 1e3), "kW");
  return withUnit(whole.format(value), "W");
}

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds >= 3 * 86_400) return withUnit(Math.round(seconds / 86_400), "d");
  if (seconds >= 3600) return withUnit(Math.round(seconds / 360) / 10, "h");
  if (seconds >= 120 || Math.round(seconds) === 60) return withUnit(Math.round(seconds / 60), "min");
  return withUnit(Math.round(seconds), "s");
}

/** @param {number} count */
export const number = (count) => whole.format(count);

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} share */
export const percent = (share) => (share >= 10 ? ">999%" : `${Math.round(share * 100)}%`);

/** @param {number} time As from `Date.now`. */
export const timeOfDay = (time) => new Date(time).toLocaleTimeString([], { hourCycle: "h23" });

/** @param {number} time Likewise. */
export const dayAndTime = (time) => `${new Date(time).toDateString()}, ${timeOfDay(time)}`;

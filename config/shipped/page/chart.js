// Draws a load's past and its forecast against its limit. The two have time scales of their own.

import { svg } from "./dom.js";
import { amount, duration } from "./words.js";

/**
 * @typedef {object} Plot
 * @property {Unit} unit
 * @property {boolean} metered
 * @property {number} span In seconds.
 * @property {Figure[]} measured
 * @property {Figure[]} budget
 * @property {Figure[]} limit
 * @property {{ahead: number, expected: number, low: number, high: number, limit: Figure}[]} future
 *   It starts with the present, or is empty.
 * @property {Figure} pointed The step that the pointer is on.
 */
/** @typedef {{width: number, height: number, em: number}} Size */

/**
 * Where the past starts and ends, and where the future ends.
 * @param {Size} size
 */
export function columnsOf({ width, em }) {
  const left = 3.7 * em;
  return { left, now: left + (width - left) * 0.74, right: width - 1 };
}

/**
 * Round figures from zero to above `most`.
 * @param {number} most
 */
function ticksFor(most) {
  const decade = 10 ** Math.floor(Math.log10(most / 5));
  const step = decade * ([1, 2, 2.5, 5].find((times) => decade * times * 5 >= most) ?? 10);
  return Array.from({ length: Math.ceil(most / step) + 1 }, (_, at) => at * step);
}

/**
 * The stretches in which there is no null, each as its first index and its values.
 * @param {Figure[]} values
 */
function stretchesOf(values) {
  /** @type {{from: number, values: number[]}[]} */
  const stretches = [];
  values.forEach((value, at) => {
    if (value === null) return;
    if ((values[at - 1] ?? null) === null) stretches.push({ from: at, values: [] });
    stretches[stretches.length - 1].values.push(value);
  });
  return stretches;
}

/** @type {(plot: Plot, size: Size, description: string) => Element} */
export function chart(plot, size, description) {
  const { measured, budget, limit, future } = plot;
  const { em } = size;
  const { left, now, right } = columnsOf(size);
  const [top, bottom] = [1.5 * em, size.height - 1.7 * em];
  const all = [...measured, ...budget, ...limit, ...future.flatMap((one) => [one.high, one.limit])];
  const ticks = ticksFor(Math.max(1, ...all.map((value) => value ?? 0)) * 1.06);
  const horizon = future.at(-1)?.ahead ?? 1;

  const round = (/** @type {number} */ value) => Math.round(value * 10) / 10;
  const y = (/** @type {number} */ value) =>
    round(bottom - (Math.max(value, 0) / ticks[ticks.length - 1]) * (bottom - top));
  const x = (/** @type {number} */ step) => round(left + (step / budget.length) * (now - left));
  const xAhead = (/** @type {number} */ seconds) =>
    round(now + (seconds / horizon) * (right - now));

  /** @type {(values: number[], from: number) => string} */
  const stairs = (values, from) =>
    values.map((value, at) => `V${y(value)}H${x(from + at + 1)}`).join("");
  /** @param {Figure[]} series */
  const line = (series) =>
    stretchesOf(series)
      .map(({ from, values }) => `M${x(from)} ${y(values[0])}${stairs(values, from)}`)
      .join("");
  /** @param {Figure[]} series */
  const area = (series) =>
    stretchesOf(series)
      .map(({ from, values }) => `M${x(from)} ${bottom}${stairs(values, from)}V${bottom}z`)
      .join("");
  /** @type {(points: Plot["future"], figure: "expected" | "low" | "high" | "limit") => string[]} */
  const ahead = (points, figure) =>
    points.flatMap((one) =>
      one[figure] === null ? [] : [`${xAhead(one.ahead)} ${y(one[figure] ?? 0)}`],
    );
  /** @type {(name: string, d: string) => Element} */
  const path = (name, d) => svg("path", { class: name, "data-key": name, d: d === "M" ? "" : d });
  /** @type {(text: string, at: number, height: number, anchor: string, name?: string) => Element} */
  const label = (text, at, height, anchor, name = "") =>
    svg("text", { x: at, y: height, "text-anchor": anchor, class: name }, text);

  const load = plot.metered ? measured : budget;
  const excess = load.map((value, at) => {
    const ceiling = limit[at];
    return value === null || ceiling === null || value <= ceiling
      ? ""
      : `M${x(at)} ${y(ceiling)}V${y(value)}H${x(at + 1)}V${y(ceiling)}z`;
  });
  // Before the controller started there is no budget either, and that is left blank.
  const unknown = stretchesOf(budget.map((value, at) => (load[at] === null ? value : null))).map(
    ({ from, values }) => `M${x(from)} ${top}H${x(from + values.length)}V${bottom}H${x(from)}z`,
  );
  const parts = plot.span === 300 ? 5 : 4;
  const past = now - left > 20 * em ? Array.from({ length: parts }, (_, at) => at / parts) : [0];
  const lastLimit = limit.at(-1) ?? null;
  // A young controller's line is too short to stand on, so its name goes before it.
  const limitFrom = x(limit.findIndex((value) => value !== null));
  const beforeLine = limitFrom > left + 7 * em;
  const foot = size.height - 0.3 * em;

  return svg(
    "svg",
    { width: size.width, height: size.height, role: "img", "aria-label": description },
    svg(
      "pattern",
      {
        id: "hatch",
        width: 6,
        height: 6,
        patternUnits: "userSpaceOnUse",
        patternTransform: "rotate(45)",
      },
      svg("rect", { width: 1.5, height: 6 }),
    ),
    path("future", `M${now} ${top}H${right}V${bottom}H${now}z`),
    path("grid", ticks.map((tick) => `M${left} ${y(tick)}H${right}`).join("")),
    path("unknown", unknown.join("")),
    path("area", area(measured)),
    path(
      "band",
      `M${[...ahead(future, "high"), ...ahead([...future].reverse(), "low")].join("L")}`,
    ),
    path("budget", line(budget)),
    path("measured", line(measured)),
    path("excess", excess.join("")),
    path("expected", `M${ahead(future, "expected").join("L")}`),
    path("limit", line(limit)),
    path("limit ahead", `M${ahead(future, "limit").join("L")}`),
    path("now", `M${now} ${top}V${bottom}`),
    path("pointer", plot.pointed === null ? "" : `M${x(plot.pointed + 0.5)} ${top}V${bottom}`),
    ticks.map((tick) =>
      label(amount(tick, plot.unit), left - 0.4 * em, y(tick) + 0.25 * em, "end"),
    ),
    past.map((part) =>
      label(
        `−${duration(plot.span * (1 - part))}`,
        left + part * (now - left),
        foot,
        part === 0 ? "start" : "middle",
      ),
    ),
    label("now", now, foot, "middle"),
    label("Forecast", (now + right) / 2, top - 0.45 * em, "middle"),
    future.length > 0 && label(`+${duration(horizon)}`, right, foot, "end"),
    lastLimit !== null &&
      label(
        `Limit ${amount(lastLimit, plot.unit)}`,
        limitFrom + (beforeLine ? -0.4 : 0.4) * em,
        y(lastLimit) + (beforeLine ? 0.25 : -0.4) * em,
        beforeLine ? "end" : "start",
        "of-limit",
      ),
  );
}

// The card with one gauge's history and forecast.

import { chart } from "./chart.js";
import { html, icon } from "./dom.js";
import { labelOf, nameOf } from "./gauges.js";
import { amount, duration, timeOfDay } from "./words.js";

/** @typedef {import("./gauges.js").Gauge} Gauge */
/** @typedef {import("./chart.js").Plot} Plot */

export const spans = new Map([
  ["5m", "5 min"],
  ["1h", "1 h"],
  ["24h", "24 h"],
]);

/**
 * A forecast is of a domain's watts, so a phase is taken to keep its share of them.
 * @type {(gauge: Gauge, forecast: Forecast | undefined, watts: number) => Plot["future"]}
 */
function futureOf(gauge, forecast, watts) {
  if (!forecast) return [];
  const scale = gauge.unit === "w" ? 1 : (gauge.load ?? gauge.budget) / Math.max(watts, 1);
  const ahead = forecast.forecasts.map((one) => ({
    ahead: one.ahead_s,
    expected: one.expected_w * scale,
    low: one.low_w * scale,
    high: one.high_w * scale,
    limit: gauge.unit === "w" ? one.limit_w : gauge.limit,
  }));
  const now = gauge.load ?? forecast.power_w * scale;
  return [
    { ahead: 0, expected: now, low: now, high: now, limit: gauge.limit ?? ahead[0].limit },
    ...ahead,
  ];
}

/** @param {Forecast["forecasts"][number]} one */
function forecastInWords(one) {
  const warning = {
    none: "",
    held: `Jobs want ${amount(one.wanted_w)}, so some will be held`,
    possible: `May pass ${amount(one.limit_w)}`,
    likely: `Expected to pass ${amount(one.limit_w)}`,
  }[one.excess];
  return html(
    "div",
    {},
    html("dt", {}, `In ${duration(one.ahead_s)}`),
    html(
      "dd",
      {},
      html("b", {}, amount(one.expected_w)),
      amount(one.low_w) !== amount(one.high_w) &&
        html(
          "span",
          { class: "faint" },
          ` ${one.band_calibrated ? "" : "roughly "}${amount(one.low_w)} to ${amount(one.high_w)}`,
        ),
    ),
    warning &&
      html("dd", { class: "remark" }, icon(one.excess === "held" ? "notice" : "warning"), warning),
  );
}

/**
 * The step under the pointer, or else the peak.
 * @type {(plot: Plot, heardAt: number) => string}
 */
function readout({ measured, budget, limit, metered, unit, span, pointed }, heardAt) {
  const step = span / budget.length;
  if (pointed !== null && budget[pointed] !== null) {
    return [
      timeOfDay(heardAt - (budget.length - 1 - pointed) * step * 1000),
      metered && `measured ${amount(measured[pointed], unit)}`,
      `budget ${amount(budget[pointed], unit)}`,
      limit[pointed] !== null && `limit ${amount(limit[pointed], unit)}`,
    ]
      .filter(Boolean)
      .join(" · ");
  }
  const known = (metered ? measured : budget).flatMap((value) => value ?? []);
  const peak = amount(known.length > 0 ? Math.max(...known) : null, unit);
  return `Peak ${metered ? "measured" : "budget"} ${peak}, in steps of ${duration(step)}`;
}

const legend = () =>
  html(
    "ul",
    { class: "legend" },
    html("li", {}, html("i", { class: "key-line" }), "Measured"),
    html("li", {}, html("i", { class: "key-dashes" }), "Budget"),
  );

/**
 * @param {Domain} domain
 * @param {Gauge} gauge
 * @param {{recent: Recent | null, forecasts: Forecast[], heardAt: number}} heard
 * @param {{span: string, pointed: Figure, size: import("./chart.js").Size}} view
 */
export function historyCard(
  domain,
  gauge,
  { recent, forecasts, heardAt },
  { span, pointed, size },
) {
  const { unit, metered } = gauge;
  const forecast = forecasts.find((one) => one.name === domain.name);
  const series =
    recent?.name === domain.name &&
    recent.series.find((one) => labelOf(one.also, one.phase) === gauge.label);
  const watts = domain.measured_w ?? forecast?.power_w ?? 0;
  const plot = recent &&
    series && {
      unit,
      metered,
      pointed,
      span: recent.span_s,
      measured: series[`measured_${unit}`] ?? [],
      budget: series[`budget_${unit}`] ?? [],
      limit: series[`limit_${unit}`] ?? [],
      future: futureOf(gauge, forecast, watts),
    };
  const caption = plot ? readout(plot, heardAt) : "Loading…";
  return [
    html(
      "div",
      { class: "bar-of-tools" },
      html(
        "h2",
        {},
        "History and forecast ",
        html("span", { class: "subject" }, nameOf(domain, gauge)),
      ),
      html(
        "div",
        { class: "choices", role: "group", "aria-label": "Span of history" },
        [...spans].map(([name, words]) =>
          html(
            "button",
            { "data-do": "span", "data-span": name, "aria-pressed": name === span },
            words,
          ),
        ),
      ),
    ),
    html("div", { class: "caption" }, html("p", { class: "faint readout" }, caption), legend()),
    html("div", { id: "plot" }, plot && size.width > 0 && chart(plot, size, caption)),
    html("dl", { class: "outlook" }, forecast?.forecasts.map(forecastInWords) ?? []),
  ];
}

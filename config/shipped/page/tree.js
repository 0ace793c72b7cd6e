// The power tree: each domain's load against whichever of its limits is tightest.

import { html, svg, tag } from "./dom.js";
import { gaugesOf, nameOf, pressure, tightestOf, total } from "./gauges.js";
import { amount, percent } from "./words.js";

/** @typedef {import("./gauges.js").Gauge} Gauge */
/**
 * @typedef {object} TreeView
 * @property {{domain: string, gauge: string} | null} charted
 * @property {Map<string, boolean>} opened What the reader has opened or closed.
 * @property {string} text
 * @property {boolean} fullestFirst
 */

/** A site of more domains gets a search box, and has its quiet branches last and closed. */
export const smallSite = 12;
/** Every bar has its limit this far along, in percent, so that an excess has room to show. */
const limitAt = 86;
const deepestIndent = 6;
/** An overload may outlast these, so a domain that stops at one must not look fully protected. */
const gentleSteps = ["hold", "throttle"];

/** @param {Gauge} gauge */
function bar({ load, budget, limit, metered, level }) {
  if (limit === null) return html("span", { class: "faint" }, "no limit");
  /** @param {number} value */
  const along = (value) =>
    `${Math.min(100, Math.max(0, (value / Math.max(limit, 0.001)) * limitAt)).toFixed(1)}%`;
  const band = { y: "25%", height: "50%", rx: 2 };
  return svg(
    "svg",
    { class: `bar ${level} ${load === null ? "unknown" : ""}`, "aria-hidden": true },
    svg("rect", { class: "track", width: `${limitAt}%`, ...band }),
    svg("rect", { class: "measured", width: along(metered ? (load ?? 0) : 0), ...band }),
    svg("rect", {
      class: "budget",
      width: along(budget),
      ...band,
      ...(metered && { y: "84%", height: "14%", rx: 1 }),
    }),
    svg("line", { class: "limit", x1: `${limitAt}%`, x2: `${limitAt}%`, y1: 0, y2: "100%" }),
  );
}

/** @param {Figure[]} percents */
function sparkline(percents) {
  const top = 125;
  const path = percents.map((value, at) =>
    value === null
      ? ""
      : `${(percents[at - 1] ?? null) === null ? `M${at} ` : "V"}${top - Math.min(value, top)}h1`,
  );
  return svg(
    "svg",
    {
      class: "spark",
      viewBox: `0 0 ${percents.length} ${top}`,
      preserveAspectRatio: "none",
      "aria-hidden": true,
    },
    svg("path", { class: "limit", d: `M0 ${top - 100}h${percents.length}` }),
    svg("path", { d: path.join("") }),
  );
}

/** @param {Gauge} gauge */
function figures(gauge) {
  const { load, limit, unit, share, level } = gauge;
  return [
    html(
      "span",
      { class: "load", title: `Budget: ${amount(gauge.budget, unit)}` },
      html("b", {}, amount(load, unit)),
      limit !== null && ` of ${amount(limit, unit)}`,
    ),
    bar(gauge),
    html("b", { class: `share ${level}` }, share === null ? "–" : percent(share)),
  ];
}

/** @type {(domain: Domain, gauge: Gauge, view: TreeView, text: string) => Element} */
const chartButton = (domain, gauge, { charted }, text) =>
  html(
    "button",
    {
      "data-do": "chart",
      "data-domain": domain.name,
      "data-gauge": gauge.label,
      "aria-label": `Chart ${nameOf(domain, gauge)}`,
      "aria-pressed":
        charted?.domain === domain.name && (text === domain.name || charted.gauge === text),
    },
    text,
  );

/**
 * @param {Summary} summary
 * @param {TreeView} view
 */
export function tree({ domains, mode }, view) {
  const tightest = new Map(domains.map((domain) => [domain, tightestOf(domain)]));
  const gaugeFor = (/** @type {Domain} */ domain) => /** @type {Gauge} */ (tightest.get(domain));
  /** @type {Map<string | null, Domain[]>} */
  const children = new Map([[null, []]]);
  for (const domain of domains) children.set(domain.name, []);
  for (const domain of domains) children.get(domain.parent)?.push(domain);
  const beneath = (/** @type {Domain} */ domain) => children.get(domain.name) ?? [];

  /** @type {(domain: Domain) => boolean} */
  const troubled = (domain) =>
    domain.dead || pressure(gaugeFor(domain)) >= 1 || beneath(domain).some(troubled);

  // In a long tree, trouble must not be out of sight.
  const large = domains.length > smallSite;
  for (const siblings of large ? children.values() : []) {
    siblings.sort((a, b) => Number(troubled(b)) - Number(troubled(a)));
  }
  const roots = children.get(null) ?? [];

  /** @type {(domain: Domain, depth: number, nested: boolean) => Element[]} */
  function rows(domain, depth, nested) {
    const gauge = gaugeFor(domain);
    const gauges = gaugesOf(domain);
    const branches = nested ? beneath(domain) : [];
    const open =
      view.opened.get(domain.name) ??
      (!large || (nested && depth === 0 && roots.length === 1) || branches.some(troubled));
    const opens = gauges.length > 1 || branches.length > 0;
    const indent = (/** @type {number} */ steps) => Math.min(depth + steps, deepestIndent);
    const own = html(
      "li",
      { "data-key": domain.name, "data-depth": indent(0) },
      html(
        "span",
        { class: "name" },
        html(
          opens ? "button" : "span",
          opens
            ? {
                class: "twisty",
                "data-do": "open",
                "data-domain": domain.name,
                "aria-expanded": open,
                "aria-label": `Details of ${domain.name}`,
              }
            : { class: "twisty" },
        ),
        chartButton(domain, gauge, view, domain.name),
        gauge.label !== total && html("span", { class: "faint" }, gauge.label),
        gauge.over && tag("over", "critical"),
        domain.dead && tag("dead", "critical"),
        domain.tightened && tag("tightened", "notice"),
        mode === "mixed" && !domain.enforced && tag("shadow"),
        domain.enforced && gentleSteps.includes(domain.harshest) && tag(`up to ${domain.harshest}`),
        !domain.metered && tag("no meter"),
      ),
      figures(gauge),
      sparkline(domain.trend_percent),
    );
    if (!open) return [own];
    const parts =
      gauges.length === 1
        ? []
        : gauges.map((one) =>
            html(
              "li",
              { class: "part", "data-key": nameOf(domain, one) + "/", "data-depth": indent(1) },
              html(
                "span",
                { class: "name" },
                chartButton(domain, one, view, one.label),
                one.over && tag("over", "critical"),
              ),
              figures(one),
            ),
          );
    return [own, ...parts, ...branches.flatMap((child) => rows(child, depth + 1, true))];
  }

  const nested = !view.text && !view.fullestFirst;
  const tops = nested
    ? roots
    : domains.filter((domain) => domain.name.toLowerCase().includes(view.text.toLowerCase()));
  if (view.fullestFirst) tops.sort((a, b) => pressure(gaugeFor(b)) - pressure(gaugeFor(a)));
  return [
    tops.length === 0
      ? html("p", { class: "empty" }, "No domain has that in its name.")
      : html(
          "ul",
          {},
          tops.flatMap((domain) => rows(domain, 0, nested)),
        ),
  ];
}

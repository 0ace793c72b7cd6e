// What is read from across a room: the verdict, the mode and the totals.

import { html, icon, tag } from "./dom.js";
import { gaugesOf, nameOf, pressure, tightestOf } from "./gauges.js";
import { amount, counted, dayAndTime, duration, number, percent, timeOfDay } from "./words.js";

/** @type {(level: Level, text: string, detail?: string) => Element[]} */
export const banner = (level, text, detail) => [
  html(
    "div",
    { class: `banner ${level}` },
    icon(level),
    html("p", {}, html("strong", {}, text), detail && html("span", {}, detail)),
  ),
];

/** @type {(heardAt: number, why: string) => Element[]} */
export const staleBanner = (heardAt, why) =>
  banner(
    "critical",
    "The controller is not answering",
    heardAt === 0
      ? why
      : `Everything below is out of date, from ${dayAndTime(heardAt)}. ${why}`,
  );

/** @type {(heardAt: number, stale: boolean) => string} */
export function clock(heardAt, stale) {
  if (heardAt === 0) return "";
  return stale
    ? `No answer for ${duration((Date.now() - heardAt) / 1000)}`
    : `Updated ${timeOfDay(heardAt)}`;
}

/** @param {Summary} summary */
export function modeLine({ mode, domains, policy }) {
  const enforced = domains.filter((domain) => domain.enforced).length;
  return {
    enforce: [tag("Enforcing", "ok"), `Policy ${policy}`],
    shadow: [
      html("strong", {}, "Shadow mode"),
      "No limit is enforced, and no job is delayed or stopped. This is what Headroom would do.",
    ],
    mixed: [
      html("strong", {}, "Partly enforcing"),
      `${enforced} of ${counted(domains.length, "domain")}; the rest are in shadow mode`,
    ],
  }[mode];
}

/** @type {(name: string, figure: string, detail: string, level?: Level) => Element} */
const tile = (name, figure, detail, level = "ok") =>
  html(
    "div",
    { class: level },
    html("dt", {}, name),
    html("dd", { class: "figure" }, figure, level !== "ok" && icon(level)),
    html("dd", { class: "faint" }, detail),
  );

/** @param {Domain[]} domains */
function loadTile(domains) {
  const roots = domains.filter((domain) => domain.parent === null).map((root) => gaugesOf(root)[0]);
  const budget = roots.reduce((sum, root) => sum + root.budget, 0);
  if (!roots.every((root) => root.metered)) {
    return tile("Site budget", amount(budget), "no meter on the whole");
  }
  if (roots.some((root) => root.load === null)) {
    return tile("Site load", "unknown", `${amount(budget)} budgeted`, "warning");
  }
  return tile(
    "Site load",
    amount(roots.reduce((sum, root) => sum + (root.load ?? 0), 0)),
    `${amount(budget)} budgeted`,
  );
}

/**
 * The gauge that most calls for attention, with its domain.
 * @param {Domain[]} domains
 */
export const tightestOfAll = (domains) =>
  domains
    .map((domain) => ({ domain, gauge: tightestOf(domain) }))
    .reduce((a, b) => (pressure(b.gauge) > pressure(a.gauge) ? b : a));

/** @param {Domain[]} domains */
function tightestTile(domains) {
  const { domain, gauge } = tightestOfAll(domains);
  const { load, limit, share, unit, level } = gauge;
  const name = nameOf(domain, gauge);
  if (limit === null) return tile("Tightest limit", "none", "no domain has a limit");
  if (load === null) return tile("Tightest limit", "unknown", name, level);
  return tile(
    "Tightest limit",
    percent(share ?? 0),
    `${name}: ${amount(Math.abs(limit - load), unit)} ${load > limit ? "over" : "left"}`,
    level === "notice" ? "ok" : level,
  );
}

/** @param {Summary} summary */
export function totals({ domains, jobs, nodes, mode }) {
  const { held, frozen, throttled, killed } = jobs;
  const shed = frozen.count + throttled.count + killed.count;
  const shedInShadow = frozen.in_shadow + throttled.in_shadow + killed.in_shadow;
  const ways = Object.entries({ frozen, throttled, killed }).flatMap(([way, { count }]) =>
    count > 0 ? `${number(count)} ${way}` : [],
  );
  /** @param {number} count */
  const onPaper = (count) =>
    mode === "mixed" && count > 0 ? `; ${number(count)} only in shadow` : "";
  const away = [
    nodes.lost > 0 && `${number(nodes.lost)} lost`,
    nodes.asleep > 0 && `${number(nodes.asleep)} asleep`,
  ];
  const shadow = mode === "shadow";
  return [
    loadTile(domains),
    tightestTile(domains),
    tile(
      shadow ? "Would be running" : "Jobs running",
      number(jobs.running),
      `${number(nodes.free_gpus)} of ${counted(nodes.gpus, "GPU")} free`,
    ),
    tile(
      shadow ? "Would be held" : "Jobs held",
      number(held.count),
      `${number(jobs.held_for_power)} for power${onPaper(held.in_shadow)}`,
      jobs.held_for_power > 0 ? "notice" : "ok",
    ),
    tile(
      shadow ? "Would be shed" : "Jobs shed",
      number(shed),
      (ways.join(", ") || "none") + onPaper(shedInShadow),
      shed > 0 ? "notice" : "ok",
    ),
    tile(
      "Nodes connected",
      `${number(nodes.connected)} of ${number(nodes.count)}`,
      away.filter(Boolean).join(", ") || "none lost",
      nodes.lost > 0 ? "warning" : "ok",
    ),
  ];
}

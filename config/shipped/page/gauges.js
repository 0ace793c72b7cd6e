// A domain has its total, and perhaps phases and further limits. A gauge is any one of these.

const nearlyFull = 0.9;

/**
 * @typedef {object} Gauge
 * @property {string} label "Total", "L2" or "contract".
 * @property {Unit} unit
 * @property {boolean} metered
 * @property {Figure} load Measured, or with no meter, budgeted. Null is unknown.
 * @property {number} budget
 * @property {Figure} limit
 * @property {Figure} share Of the limit.
 * @property {boolean} over
 * @property {Level} level
 */

export const total = "Total";

/** @type {(also: string | null | undefined, phase: number | null | undefined) => string} */
export const labelOf = (also, phase) =>
  [phase && `L${phase}`, also && `(${also})`].filter(Boolean).join(" ") || total;

/** @type {(domain: Domain, row: Row) => Gauge} */
function gaugeOf(domain, row) {
  const unit = row.phase ? "a" : "w";
  const limit = row[`limit_${unit}`] ?? null;
  const budget = row[`budget_${unit}`] ?? 0;
  const load = domain.metered ? (row[`measured_${unit}`] ?? null) : budget;
  const share = load === null || limit === null ? null : load / Math.max(limit, 0.001);
  // A contract's window may pass its limit for a while.
  const over = row.time_left_s !== null || ((share ?? 0) > 1 && !row.contract);
  /** @type {Level} */
  let level = (share ?? 0) >= nearlyFull ? "notice" : "ok";
  if (load === null && limit !== null) level = "warning";
  if (over) level = "critical";
  const label = row === domain ? total : labelOf(row.name, row.phase);
  return { label, unit, metered: domain.metered, load, budget, limit, share, over, level };
}

/** @param {Domain} domain */
export const gaugesOf = (domain) =>
  [domain, ...domain.phases, ...domain.also].map((row) => gaugeOf(domain, row));

/**
 * How much a gauge calls for attention. An unknown load counts as a full one.
 * @param {Gauge} gauge
 */
export const pressure = ({ limit, share, over }) =>
  limit === null ? -1 : (share ?? 1) + (over ? 1 : 0);

/** @param {Domain} domain */
export const tightestOf = (domain) =>
  gaugesOf(domain).reduce((a, b) => (pressure(b) > pressure(a) ? b : a));

/** @type {(domain: Domain, gauge: Gauge) => string} */
export const nameOf = (domain, { label }) =>
  label === total ? domain.name : `${domain.name} ${label}`;

// The cards that list things: alarms, jobs, meters and nodes.

import { html, icon, tag } from "./dom.js";
import { amount, counted, duration, number } from "./words.js";

/** @typedef {import("./dom.js").Child} Child */

/** @type {(title: string, note: string, items: Element[], more: string | false) => Child[]} */
const card = (title, note, items, more) => [
  html(
    "div",
    { class: "bar-of-tools" },
    html("h2", {}, title),
    html("p", { class: "faint" }, note),
  ),
  items.length > 0 &&
    html("ul", { class: "list scrolls", tabindex: 0, "aria-label": title }, items),
  more && html("p", { class: "faint more" }, more),
];

/** @type {(count: number, listed: number, command: string) => string | false} */
const andMore = (count, listed, command) =>
  count > listed && `And ${number(count - listed)} more, which “headroom ${command}” lists.`;

/**
 * Users' text is isolated, so that its direction cannot spill into what follows.
 * @param {string} text
 */
const named = (text) => html("bdi", { class: "name" }, text);

/** @type {(key: string, sign: Element, heading: Child[], aside: string, ...details: Child[]) => Element} */
const item = (key, sign, heading, aside, ...details) =>
  html(
    "li",
    { "data-key": key },
    sign,
    html("p", { class: "heading" }, heading),
    html("p", { class: "faint aside" }, aside),
    details.map((detail) => detail && html("p", { class: "detail" }, detail)),
  );

/** @param {Summary} summary */
export function alarmCard({ alarms: { count, listed } }) {
  if (count === 0) return [];
  const items = listed.map(({ kind, subject, level, age_s, text }) =>
    item(
      `${kind} ${subject}`,
      icon(level),
      [html("code", {}, kind), named(subject)],
      `for ${duration(age_s)}`,
      text,
    ),
  );
  return card("Alarms", `${number(count)} raised`, items, andMore(count, listed.length, "status"));
}

/** @type {(state: string, level: Level | "plain", job: Killed, aside: string, ...why: Child[]) => Element} */
const jobItem = (state, level, job, aside, ...why) =>
  item(
    `${state} ${job.name}`,
    job.shadow ? tag(`would be ${state}`) : tag(state, level),
    [
      named(job.title || job.name),
      html("bdi", { class: "faint" }, job.name),
      html("bdi", { class: "faint" }, job.user),
    ],
    aside,
    ...why,
  );

/** @param {Summary} summary */
export function jobCard({ jobs: { killed, frozen, throttled, held } }) {
  /** @type {(state: string, level: Level | "plain") => (job: Job) => Element} */
  const as = (state, level) => (job) =>
    jobItem(
      state,
      level,
      job,
      `${counted(job.gpus, "GPU")} · submitted ${duration(job.age_s)} ago`,
      job.cause && `Cause: ${job.cause}`,
      job.why,
    );
  const items = [
    ...frozen.listed.map(as("frozen", "warning")),
    ...throttled.listed.map(as("throttled", "notice")),
    ...killed.listed.map((job) =>
      jobItem("killed", "critical", job, `${duration(job.age_s)} ago`, job.why),
    ),
    ...held.listed.map(as("held", "plain")),
  ];
  const count = killed.count + frozen.count + throttled.count + held.count;
  return card(
    "Held and shed jobs",
    count > 0 ? counted(count, "job") : "None",
    items,
    andMore(count, items.length, "jobs"),
  );
}

/** @param {Meter} meter */
const levelOf = ({ trusted, problem }) => (trusted ? (problem ? "warning" : "ok") : "critical");

/** @param {Meter} meter */
function readingOf({ trusted, power_w, current_a, age_s }) {
  if (!trusted) return age_s === null ? "never read" : `last read ${duration(age_s)} ago`;
  return power_w === null
    ? current_a.map((amps) => amount(amps, "a")).join(" · ")
    : amount(power_w);
}

/** @param {Summary} summary */
export function meterCard({ meters }) {
  const items = ["critical", "warning", "ok"]
    .flatMap((level) => meters.filter((meter) => levelOf(meter) === level))
    .map((meter) =>
      item(
        meter.name,
        icon(levelOf(meter)),
        [named(meter.name), !meter.trusted && tag("unknown", "critical")],
        readingOf(meter),
        meter.problem,
      ),
    );
  const trusted = meters.filter((meter) => meter.trusted).length;
  return card(
    "Meters",
    meters.length > 0
      ? `${number(trusted)} of ${number(meters.length)} trusted`
      : "None: loads are estimates",
    items,
    false,
  );
}

/** @param {Summary} summary */
export function nodeCard({ nodes, marks }) {
  const items = [
    ...nodes.listed.map(({ name, state, note }, at) =>
      item(
        name,
        icon(at < nodes.lost ? "warning" : "notice"),
        [named(name)],
        state.replace("_", " "),
        note,
      ),
    ),
    ...marks.map(({ kind, name, for_s }) =>
      item(
        `${kind} ${name}`,
        icon("notice"),
        [named(`${kind} ${name}`)],
        `out of service ${for_s === null ? "until cleared" : `for ${duration(for_s)}`}`,
      ),
    ),
  ];
  const away = nodes.count - nodes.connected;
  return card(
    "Nodes",
    away > 0 ? `${number(nodes.lost)} lost, ${number(nodes.asleep)} asleep` : "All connected",
    items,
    andMore(away, nodes.listed.length, "status --nodes"),
  );
}

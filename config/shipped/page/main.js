// Asks the controller, keeps what the reader has chosen, and draws.

import { columnsOf } from "./chart.js";
import { byId, show } from "./dom.js";
import { gaugesOf, pressure } from "./gauges.js";
import { banner, clock, modeLine, staleBanner, tightestOfAll, totals } from "./headline.js";
import { historyCard, spans } from "./history.js";
import { alarmCard, jobCard, meterCard, nodeCard } from "./lists.js";
import { smallSite, tree } from "./tree.js";

const betweenLooksMs = 2000;
const patienceMs = 4000;
/** A forecast costs the controller far more than a summary, and changes slowly. */
const betweenForecastsMs = 30_000;
/** Left alone, the chart moves to another gauge only once that is this much fuller. */
const fullerToFollow = 0.1;

const heard = {
  /** @type {Summary | null} */
  summary: null,
  /** @type {Recent | null} */
  recent: null,
  /** @type {Forecast[]} */
  forecasts: [],
  heardAt: 0,
  forecastAt: -Infinity,
  /** Why all this is out of date. Empty while it is not. */
  trouble: "",
};

/** The reader's choice of chart is in the address, so that a bookmark keeps it. */
const chosen = new URLSearchParams(location.hash.slice(1));
const view = {
  /** @type {{domain: string, gauge: string} | null} */
  charted: null,
  /** @type {Map<string, boolean>} */
  opened: new Map(),
  text: "",
  fullestFirst: false,
  span: [...spans.keys()].find((span) => span === chosen.get("span")) ?? "5m",
  /** @type {Figure} */
  pointed: null,
  size: { width: 0, height: 0, em: 16 },
};

/** @param {string} path */
async function get(path) {
  const signal = /** @type {AbortSignals} */ (AbortSignal).timeout(patienceMs);
  const reply = await fetch(`v1/${path}`, { signal });
  if (!reply.ok) throw new RangeError(`The reply had status ${reply.status}.`);
  return reply.json();
}

/** @type {(domains: Domain[], name?: string | null, label?: string | null) => ReturnType<typeof tightestOfAll> | undefined} */
function findGauge(domains, name, label) {
  const domain = domains.find((one) => one.name === name);
  if (!domain) return undefined;
  const gauges = gaugesOf(domain);
  return { domain, gauge: gauges.find((gauge) => gauge.label === label) ?? gauges[0] };
}

/**
 * What the reader chose, or else the tightest.
 * @param {Summary} summary
 */
function chooseChart({ domains }) {
  const tightest = tightestOfAll(domains);
  const last = findGauge(domains, view.charted?.domain, view.charted?.gauge);
  const stays = last && pressure(last.gauge) + fullerToFollow > pressure(tightest.gauge);
  const choice =
    findGauge(domains, chosen.get("domain"), chosen.get("gauge")) ?? (stays ? last : tightest);
  view.charted = { domain: choice.domain.name, gauge: choice.gauge.label };
  return choice;
}

function drawHistory() {
  if (!heard.summary) return;
  const { domain, gauge } = chooseChart(heard.summary);
  const drawCard = () => show(byId("history"), historyCard(domain, gauge, heard, view));
  drawCard();
  // The chart has the room that the card's words leave, which is only known now.
  const plot = byId("plot");
  const { clientWidth: width, clientHeight: height } = plot;
  if (width !== view.size.width || height !== view.size.height) {
    view.size = { width, height, em: parseFloat(getComputedStyle(plot).fontSize) };
    drawCard();
  }
}

function draw() {
  const { summary, trouble, heardAt } = heard;
  document.body.classList.toggle("stale", trouble !== "");
  show(byId("clock"), [clock(heardAt, trouble !== "")]);
  if (trouble) {
    document.title = "NO ANSWER · Headroom";
    show(byId("verdict"), staleBanner(heardAt, trouble));
  } else if (summary) {
    const mark = summary.mode === "shadow" ? "SHADOW · " : "";
    document.title = `${mark}${summary.verdict.text} · Headroom`;
    show(byId("verdict"), banner(summary.verdict.level, summary.verdict.text));
  }
  if (!summary) return;
  document.body.dataset.mode = summary.mode;
  document.querySelector("main")?.removeAttribute("hidden");
  byId("finder").hidden = summary.domains.length <= smallSite;
  chooseChart(summary);
  show(byId("mode"), modeLine(summary));
  show(byId("totals"), totals(summary));
  show(byId("alarms"), alarmCard(summary));
  show(byId("tree"), tree(summary, view));
  show(byId("jobs"), jobCard(summary));
  show(byId("meters"), meterCard(summary));
  show(byId("nodes"), nodeCard(summary));
  drawHistory();
}

/** A chart that cannot be had is left out, lest an old one pass for new. */
async function fetchChart() {
  const path = () =>
    `domains/${encodeURIComponent(view.charted?.domain ?? "")}/recent/${view.span}`;
  const asked = path();
  const recent = await get(asked).catch(() => null);
  if (asked === path()) heard.recent = recent;
  drawHistory();
  if (performance.now() > heard.forecastAt + betweenForecastsMs) {
    heard.forecastAt = performance.now();
    heard.forecasts = (await get("forecast").catch(() => null))?.domains ?? [];
    drawHistory();
  }
}

async function look() {
  try {
    const level = heard.summary?.verdict.level;
    heard.summary = await get("summary");
    // A forecast from before an overload would contradict it.
    if (heard.summary?.verdict.level === "critical" && level !== "critical") {
      heard.forecastAt = -Infinity;
    }
    heard.heardAt = Date.now();
    heard.trouble = "";
  } catch (error) {
    const why =
      error instanceof RangeError ? error.message : "The controller or the network is down.";
    heard.trouble = `${why} This page keeps trying.`;
    heard.forecastAt = -Infinity;
  }
  setTimeout(look, betweenLooksMs);
  draw();
  // A tab out of sight only keeps its title true.
  if (!heard.trouble && !document.hidden) await fetchChart();
}

document.addEventListener("click", ({ target }) => {
  const button = target instanceof Element && target.closest("button");
  if (!button) return;
  const { do: action, domain = "", gauge = "", span = "" } = button.dataset;
  if (action === "open") {
    view.opened.set(domain, button.getAttribute("aria-expanded") !== "true");
    return draw();
  }
  if (action === "span") {
    view.span = span;
    chosen.set("span", span);
  } else {
    chosen.set("domain", domain);
    chosen.set("gauge", gauge);
    byId("history").scrollIntoView({ block: "nearest" });
  }
  history.replaceState(null, "", `#${chosen}`);
  draw();
  if (!heard.trouble) fetchChart();
});

const finder = /** @type {HTMLFormElement} */ (byId("finder"));
finder.addEventListener("submit", (event) => event.preventDefault());
finder.addEventListener("input", () => {
  const form = new FormData(finder);
  view.text = String(form.get("text")).trim();
  view.fullestFirst = form.has("fullest");
  draw();
});

/** @param {PointerEvent} event */
function point({ type, target, clientX }) {
  const plot = type !== "pointerleave" && target instanceof Element && target.closest("#plot");
  const { left, now } = columnsOf(view.size);
  const part = plot ? (clientX - plot.getBoundingClientRect().left - left) / (now - left) : -1;
  const steps = heard.recent ? heard.recent.span_s / heard.recent.step_s : 0;
  const pointed = part >= 0 && part < 1 ? Math.floor(part * steps) : null;
  if (pointed !== view.pointed) {
    view.pointed = pointed;
    drawHistory();
  }
}
byId("history").addEventListener("pointermove", point);
byId("history").addEventListener("pointerleave", point);
new ResizeObserver(() => requestAnimationFrame(drawHistory)).observe(byId("history"));

show(byId("verdict"), banner("notice", "Asking the controller…"));
look();

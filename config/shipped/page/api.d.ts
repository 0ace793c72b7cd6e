// What the page reads of the replies in docs/api.md.

// Debian's TypeScript predates `AbortSignal.timeout`.
type AbortSignals = typeof AbortSignal & { timeout(ms: number): AbortSignal };

type Figure = number | null;
type Level = "ok" | "notice" | "warning" | "critical";
type Unit = "w" | "a";
type Figures<T> = { [key in `${"limit" | "budget" | "measured"}_${Unit}`]?: T };

interface Row extends Figures<Figure> {
  name?: string;
  phase?: number;
  time_left_s: Figure;
  contract?: object;
}

interface Domain extends Row {
  name: string;
  parent: string | null;
  phases: Row[];
  also: Row[];
  metered: boolean;
  dead: boolean;
  enforced: boolean;
  harshest: string;
  tightened: boolean;
  trend_percent: Figure[];
}

interface Meter {
  name: string;
  trusted: boolean;
  problem: string;
  power_w: Figure;
  current_a: Figure[];
  age_s: Figure;
}

interface Killed {
  name: string;
  user: string;
  title: string;
  why: string;
  age_s: number;
  shadow: boolean;
}

interface Job extends Killed {
  gpus: number;
  cause: string | null;
}

interface Listing<T> {
  count: number;
  listed: T[];
}

interface JobListing<T> extends Listing<T> {
  in_shadow: number;
}

interface Summary {
  mode: "enforce" | "shadow" | "mixed";
  policy: string;
  verdict: { level: Level; text: string };
  domains: Domain[];
  meters: Meter[];
  marks: { kind: string; name: string; for_s: Figure }[];
  alarms: Listing<{ kind: string; subject: string; text: string; age_s: number; level: Level }>;
  nodes: Listing<{ name: string; state: string; note: string }> &
    Record<"connected" | "asleep" | "lost" | "gpus" | "free_gpus", number>;
  jobs: Record<"held" | "throttled" | "frozen", JobListing<Job>> & {
    running: number;
    held_for_power: number;
    killed: JobListing<Killed>;
  };
}

interface Recent {
  name: string;
  span_s: number;
  step_s: number;
  series: (Figures<Figure[]> & { also: string | null; phase: number | null })[];
}

interface Forecast {
  name: string;
  power_w: number;
  forecasts: (Record<"ahead_s" | "expected_w" | "low_w" | "high_w" | "wanted_w", number> & {
    limit_w: Figure;
    band_calibrated: boolean;
    excess: "none" | "held" | "possible" | "likely";
  })[];
}

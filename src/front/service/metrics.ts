import { Counter, Gauge, Histogram, Registry } from "prom-client";
import { QUEUE_NAMES, type Queue } from "./queue/queue.ts";

export type Metrics = ReturnType<typeof createMetrics>;

const buckets = [0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 10, 60, 600];

/** Each process counts what it did itself. */
export function createMetrics(queue: Queue) {
  const registry = new Registry();
  const named = (name: string, help: string, labelNames: string[] = []) => ({
    name: `donewhen_${name}`,
    help,
    labelNames,
    registers: [registry],
  });
  return {
    registry,
    seals: new Counter(named("seals_total", "Runs opened.", ["contract"])),
    claims: new Counter(named("claims_total", "Claims acknowledged.", ["contract"])),
    verdicts: new Counter(named("verdicts_total", "Verdicts recorded.", ["contract", "verdict", "finding"])),
    turns: new Counter(named("turns_total", "Turns judged.", ["contract", "status"])),
    turnIncidents: new Counter(named("turn_incidents_total", "Incidents first seen at a turn.", ["contract"])),
    drifts: new Counter(named("drifts_total", "Verdicts withdrawn under holds_for.", ["contract"])),
    webhooks: new Counter(named("webhooks_total", "Tries to deliver a webhook.", ["outcome"])),
    jobFailures: new Counter(named("job_failures_total", "Jobs that failed and were put off.", ["task"])),
    latency: new Histogram({ ...named("claim_to_verdict_seconds", "From a claim to its verdict."), buckets }),
    requests: new Histogram({
      ...named("request_seconds", "Requests answered.", ["method", "route", "status"]),
      buckets,
    }),
    backlog: new Gauge({
      ...named("jobs_due", "Jobs that are due and that no worker has taken.", ["lane"]),
      async collect() {
        for (const name of QUEUE_NAMES) this.set({ lane: name }, await queue.backlog(name).catch(() => Number.NaN));
      },
    }),
  };
}

import { EventEmitter, setMaxListeners } from "node:events";
import pLimit from "p-limit";
import { destination, pino, stdTimeFunctions } from "pino";
import { messageOf } from "../../core/errors.ts";
import { within } from "../../io/index.ts";
import type { Home } from "../../store/index.ts";
import { guardSources } from "./access-rules.ts";
import { createApp, createWorkerApp } from "./api/app.ts";
import { ContractStore } from "./contract-store.ts";
import { type Listener, listenHttp } from "./http.ts";
import { createMetrics } from "./metrics.ts";
import { memoryQueue } from "./queue/memory.ts";
import { defaultSettings, type Service, type Settings } from "./service.ts";
import { SliceIndex } from "./slice-index.ts";
import { runHousekeeping } from "./work/housekeeping.ts";
import { webhookSecret } from "./work/webhooks.ts";
import { runWorker } from "./work/worker.ts";

export interface StartOptions extends Partial<Settings> {
  /** What this process does. A worker answers only /healthz and /metrics, and only if it has a port. */
  readonly duties?: "all" | "api" | "work";
  readonly host?: string;
  readonly port?: number;
}

export interface RunningService {
  readonly service: Service;
  readonly url?: string;
  /** Takes no more requests, answers those that wait, and finishes its jobs. False where that took too long. */
  stop(): Promise<boolean>;
}

const WEBHOOKS_AT_ONCE = 64;
const SHUTDOWN_MILLIS = 20_000;

export async function startService(
  home: Home,
  { duties = "all", host = "127.0.0.1", port, ...given }: StartOptions,
): Promise<RunningService> {
  const stopping = new AbortController();
  const service = await openService(home, { ...defaultSettings(), ...given }, stopping.signal);
  let listener: Listener | undefined;
  try {
    const appOf = duties === "work" ? createWorkerApp : createApp;
    if (port !== undefined) listener = await listenHttp(appOf(service).fetch, host, port);
  } catch (error) {
    stopping.abort();
    await service.queue.close();
    throw error;
  }
  const working =
    duties === "api"
      ? []
      : [
          runWorker(service, "verdicts", service.settings.concurrency),
          runWorker(service, "webhooks", WEBHOOKS_AT_ONCE),
          runHousekeeping(service),
        ];
  const { server, url } = listener ?? {};
  service.log.info({ url, duties }, "started");

  async function stop(): Promise<boolean> {
    stopping.abort();
    const closed = server && new Promise((resolve) => server.close(resolve));
    const isClean = await within(
      SHUTDOWN_MILLIS,
      Promise.all([closed, ...working]).then(() => true),
      false,
    );
    server?.closeAllConnections();
    await service.queue.close();
    service.log.info({ clean: isClean }, "stopped");
    return isClean;
  }
  return { service, url, stop };
}

export async function openService(home: Home, settings: Settings, stopping: AbortSignal): Promise<Service> {
  // Loaded now, so that a bad key or secret stops the start and not the first run.
  home.keys.signingKey();
  webhookSecret(home);
  home.secret();
  const changes = new EventEmitter();
  setMaxListeners(0, changes, stopping);
  const formatters = { level: (level: string) => ({ level }) };
  const log = pino(
    { level: settings.logLevel, timestamp: stdTimeFunctions.isoTime, formatters },
    destination({ fd: 2, sync: true }),
  );
  const complain = (error: unknown): void => log.warn({ reason: messageOf(error) }, "the queue lost a connection");
  const queue =
    home.databaseUrl === undefined
      ? memoryQueue(changes)
      : await (await import("./queue/postgres.ts")).postgresQueue(home.databaseUrl, changes, complain);
  return {
    home,
    settings,
    queue,
    changes,
    log,
    stopping,
    contracts: new ContractStore(home),
    slices: new SliceIndex(home),
    guard: guardSources(settings, home.databaseUrl !== undefined),
    turnSlots: pLimit(settings.concurrency),
    metrics: createMetrics(queue),
  };
}

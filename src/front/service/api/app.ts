import { randomUUID } from "node:crypto";
import { OpenAPIHono } from "@hono/zod-openapi";
import type { MiddlewareHandler } from "hono";
import { routePath } from "hono/route";
import manifest from "../../../../package.json" with { type: "json" };
import { errorResponse, faultOf } from "../http.ts";
import type { Service } from "../service.ts";
import { webRoutes } from "../web/routes.ts";
import { RunIndex } from "../web/run-index.ts";
import { agentRoutes, mcpRoute } from "./agent-routes.ts";
import { CallerRateLimiter, type Env } from "./callers.ts";
import { healthRoutes, keyRoutes } from "./operator-routes.ts";
import { overviewRoute } from "./overview-route.ts";
import { contractRoutes, ownerRoutes } from "./owner-routes.ts";
import { readerRoutes, receiptRoutes } from "./reader-routes.ts";
import type { App } from "./route.ts";

const ROUTES = [contractRoutes, ownerRoutes, agentRoutes, readerRoutes, receiptRoutes, keyRoutes, mcpRoute];

export function createApp(service: Service): App {
  const app = createWorkerApp(service);
  for (const declare of ROUTES) declare(app);
  const index = new RunIndex(service.home.ledger, service.stopping);
  void index.follow((err) => service.log.warn({ err }, "the index of runs is behind"));
  overviewRoute(app, index);
  webRoutes(app, index);
  app.openAPIRegistry.registerComponent("securitySchemes", "token", { type: "http", scheme: "bearer" });
  const document = app.getOpenAPI31Document({
    openapi: "3.1.0",
    info: { title: "donewhen", version: manifest.version },
  });
  app.get("/openapi.json", (context) => context.json(document));
  return app;
}

/** Health and metrics, with the logging and the errors that every route shares. */
export function createWorkerApp(service: Service): App {
  const app = new OpenAPIHono<Env>();
  app.use(observe(service));
  app.onError((error) => errorResponse(faultOf(error)));
  app.notFound(() =>
    errorResponse({ status: 404, code: "not_found", message: "There is no such route. /openapi.json lists them." }),
  );
  healthRoutes(app);
  return app;
}

function observe(service: Service): MiddlewareHandler<Env> {
  const limiter = new CallerRateLimiter();
  return async (context, next) => {
    const started = performance.now();
    const request = randomUUID();
    context.set("service", service);
    context.set("limiter", limiter);
    await next();
    const { req, res, error } = context;
    res.headers.set("x-request-id", request);
    res.headers.set("x-content-type-options", "nosniff");
    if (!res.headers.has("cache-control")) res.headers.set("cache-control", "no-store");
    if (service.stopping.aborted) res.headers.set("connection", "close");

    // Labelled by the route's pattern, since each distinct path would become a Prometheus series of its own.
    const labels = { method: req.method, route: routePath(context), status: res.status };
    const millis = performance.now() - started;
    service.metrics.requests.observe(labels, millis / 1000);
    const line = { ...labels, request, run: req.param("id"), caller: context.var.caller?.id, ms: Math.round(millis) };
    if (res.status >= 500) service.log.error({ ...line, err: error }, "request failed");
    else service.log[labels.route === "/healthz" || labels.route === "/metrics" ? "debug" : "info"](line, "request");
  };
}

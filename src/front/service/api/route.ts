import { type OpenAPIHono, type RouteConfig, z } from "@hono/zod-openapi";
import type { Context } from "hono";
import { DonewhenError, suggest } from "../../../core/errors.ts";
import type { Role } from "../entries.ts";
import { jsonIn, readBody } from "../http.ts";
import type { Service } from "../service.ts";
import type { Caller } from "../tokens.ts";
import { admitCaller, type Env } from "./callers.ts";
import { errorSchema } from "./schemas.ts";

export type App = OpenAPIHono<Env>;

export interface Route<Query extends z.ZodObject, Body extends z.ZodObject> {
  readonly method: "get" | "put" | "post";
  /** As OpenAPI writes it: /v1/runs/{id}. */
  readonly path: string;
  readonly name: string;
  readonly who: Role | "run";
  /** An owner may call it as well as the run. */
  readonly orOwner?: true;
  readonly summary: string;
  readonly query?: Query;
  readonly body?: Body | "contract";
  readonly isIdempotent?: boolean;
  readonly answers: Readonly<Record<number, readonly [description: string, schema: z.ZodType | "text"]>>;
}

export interface RouteCall<Query, Body> {
  readonly service: Service;
  readonly context: Context<Env>;
  readonly caller: Caller;
  /** The path's one parameter. */
  readonly id: string;
  readonly query: Query;
  readonly body: Body;
  readonly text: string;
  readonly key?: string;
}

const NOTHING = z.strictObject({});
const KEY = z.object({ "Idempotency-Key": z.string().min(1).max(255).optional().describe("Makes a retry safe.") });

/** Declares a route. Its authorisation, its validation and its OpenAPI description all come from `declared`. */
export function route<Query extends z.ZodObject, Body extends z.ZodObject>(
  app: App,
  declared: Route<Query, Body>,
  handle: (call: RouteCall<z.output<Query>, z.output<Body>>) => Promise<Response>,
): void {
  const { method, path, who, orOwner, isIdempotent } = declared;
  app.openAPIRegistry.registerPath(described(declared));
  app.on(method, path.replace(/\{(\w+)\}/, ":$1"), async (context) => {
    const caller = await admitCaller(context, who, orOwner);
    const { service } = context.var;
    const { req } = context;
    const text = declared.body === undefined ? "" : await readBody(req.raw, service.settings.maxBody);
    const query = valid("query", declared.query ?? NOTHING, req.query()) as z.output<Query>;
    const body = (
      typeof declared.body === "object" ? valid("body", declared.body, jsonIn(text)) : {}
    ) as z.output<Body>;
    const key = isIdempotent
      ? valid("request", KEY, { "Idempotency-Key": req.header("idempotency-key") })["Idempotency-Key"]
      : undefined;
    const [id = ""] = Object.values<string>(req.param());
    return handle({ service, context, caller, id, query, body, text, key });
  });
}

/** An unknown field is refused: a misspelt `status` must not be taken for a claim of done. */
function valid<Schema extends z.ZodObject>(part: string, schema: Schema, given: unknown): z.output<Schema> {
  const { data, error } = schema.safeParse(given);
  if (error === undefined) return data;
  const issue = error.issues.find(({ code }) => code === "unrecognized_keys") ?? error.issues[0];
  const [stray] = issue?.code === "unrecognized_keys" ? issue.keys : [];
  if (stray !== undefined)
    throw new DonewhenError(
      "usage",
      `The ${part} has no field "${stray}".${suggest(stray, Object.keys(schema.shape))}`,
    );
  throw new DonewhenError("usage", `${issue?.path.join(".") || `The ${part}`}: ${issue?.message}.`);
}

function described({
  method,
  path,
  name,
  who,
  orOwner,
  summary,
  query,
  body,
  isIdempotent,
  answers,
}: Route<z.ZodObject, z.ZodObject>): RouteConfig {
  const content = (schema: z.ZodType | "text") =>
    schema === "text" ? { "text/plain": { schema: z.string() } } : { "application/json": { schema } };
  const [, parameter] = /\{(\w+)\}/.exec(path) ?? [];
  const contract = { "application/yaml": { schema: z.string() }, ...content(z.looseObject({})) };
  return {
    method,
    path,
    summary,
    operationId: name,
    description:
      who === "run" ? `Needs the run's own token${orOwner ? ", or an owner's" : ""}.` : `Needs the role ${who}.`,
    security: [{ token: [] }],
    "x-role": who,
    request: {
      params: parameter === undefined ? undefined : z.object({ [parameter]: z.string() }),
      query,
      headers: isIdempotent ? KEY : undefined,
      body: body && { content: body === "contract" ? contract : content(body) },
    },
    responses: {
      ...Object.fromEntries(
        Object.entries(answers).map(([status, [description, schema]]) => [
          status,
          { description, content: content(schema) },
        ]),
      ),
      default: { description: "An error.", content: content(errorSchema) },
    },
  };
}

import { join } from "node:path";
import { DonewhenError, messageOf } from "../../core/errors.ts";
import type { TurnAnswer, TurnOptions } from "../turn/turn.ts";
import { CustomerLine, type LaunchedCustomer } from "./customer-line.ts";
import { serveCustomer } from "./customer-socket.ts";

/** What a launched agent can call while it works. */
export interface AgentRequests extends LaunchedCustomer {
  turn(options: TurnOptions): Promise<TurnAnswer>;
}

/** Answers one attempt's `donewhen customer` and `donewhen turn`, on a socket in its folder. */
export class AgentChannel {
  readonly socket: string;
  readonly line: CustomerLine;
  readonly reach: { readonly hasPeople: boolean; readonly hasUser: boolean };
  private readonly requests: AgentRequests;
  private lastTurn: TurnAnswer | undefined;
  private shut: (() => Promise<void>) | undefined;

  constructor(folder: string, requests: AgentRequests) {
    this.socket = process.platform === "win32" ? join("\\\\?\\pipe", folder) : join(folder, "socket");
    this.line = new CustomerLine(requests.say);
    this.reach = { hasPeople: requests.contact !== undefined, hasUser: requests.say !== undefined };
    this.requests = requests;
  }

  /** False if there is no socket. A run with no customer goes on without one, since its path may be too long. */
  async open(): Promise<boolean> {
    try {
      this.shut = await serveCustomer(this.socket, (request) => this.answer(request));
      return true;
    } catch (error) {
      if (!(this.reach.hasPeople || this.reach.hasUser)) return false;
      const message = `Cannot open ${this.socket} for the customer: ${messageOf(error)}. Shorten TMPDIR.`;
      throw new DonewhenError("usage", message);
    }
  }

  async close(): Promise<void> {
    await this.line.close();
    await this.shut?.();
  }

  get isLastReplyStopped(): boolean {
    return (this.lastTurn?.status ?? "pass") !== "pass";
  }

  /** An agent's last line is often the customer's, as `donewhen customer say` printed it. Those are not its own words. */
  isEcho(message: string | undefined): boolean {
    return this.line.replies.some((reply) => message?.endsWith(reply.slice(reply.lastIndexOf("\n") + 1).trim()));
  }

  private async answer(request: unknown): Promise<unknown> {
    const { action, text, message, messages }: Record<string, unknown> =
      typeof request === "object" ? { ...request } : {};
    if (action === "say") return this.line.say(text);
    if (action === "turn") {
      // Never `log`, which would be read outside the agent's sandbox.
      this.lastTurn = await this.requests.turn({ message, messages } as TurnOptions);
      return this.lastTurn;
    }
    if (this.requests.contact !== undefined) return this.requests.contact(request);
    throw new DonewhenError("no_customer", "This run has no score, and so no people to ask.");
  }
}

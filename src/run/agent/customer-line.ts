import { DonewhenError } from "../../core/errors.ts";
import type { CustomerReply } from "../score/customer-request.ts";

/** Sends the agent's message to the simulated customer, and gives the reply, or null at the end of the conversation. */
export type Say = (text: unknown, signal?: AbortSignal) => Promise<string | null>;

/** Whom a launched agent can reach. Each is absent where the run has none. */
export interface LaunchedCustomer {
  /** The people of a scored run. */
  readonly contact?: (request: unknown) => Promise<CustomerReply>;
  readonly say?: Say;
}

/** One attempt's line to the simulated customer. It keeps the time spent waiting, which a timeout does not count. */
export class CustomerLine {
  /** The customer's messages so far. */
  readonly replies: string[] = [];
  private readonly closed = new AbortController();
  private readonly send: Say;
  private queue: Promise<unknown> = Promise.resolve();
  private waited = 0;
  private waitingSince: number | undefined;
  private hasEnded = false;

  constructor(send: Say = noCustomer) {
    this.send = send;
  }

  /** Messages that are sent at once reach the customer one by one. */
  readonly say = (text: unknown): Promise<string | null> => {
    if (this.closed.signal.aborted) return Promise.reject(new DonewhenError("run_closed", "This attempt is over."));
    const reply = this.queue.then(() => this.exchange(text));
    this.queue = reply.catch(() => {});
    return reply;
  };

  /** In milliseconds. */
  readonly timeWaited = (): number => this.waited + (this.waitingSince ? Date.now() - this.waitingSince : 0);

  /** The agent is gone, so a model's reply that is on its way is given up. Resolves when all that it said is recorded. */
  async close(): Promise<void> {
    this.closed.abort();
    await this.queue;
  }

  private async exchange(text: unknown): Promise<string | null> {
    // After the end nothing is waited for, or an agent that talks on to nobody would never time out.
    this.waitingSince = this.hasEnded ? undefined : Date.now();
    try {
      const reply = await this.send(text, this.closed.signal);
      this.waited = this.timeWaited();
      if (reply === null) this.hasEnded = true;
      else this.replies.push(reply);
      return reply;
    } finally {
      this.waitingSince = undefined;
    }
  }
}

export function noCustomer(): Promise<never> {
  return Promise.reject(new DonewhenError("no_customer", "This run's contract has no user, and so nobody to talk to."));
}

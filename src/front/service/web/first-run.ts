import { html, type Markup } from "../../../report/index.ts";
import type { Session } from "./session.ts";

const OWNER_COMMAND = "OWNER=$(donewhen token create --role owner)";

// Its contract names no source, so the commands need nothing on the service's machine.
const RUN_COMMANDS = `api() { curl -sS --fail-with-body -H "Authorization: Bearer $OWNER" "$@" && echo; }

api "$URL/v1/contracts/hello" -X PUT --data-binary '
donewhen: 1
task: Greet the customer.
done: [{ name: the greeting is kind, review: "Is this fit to send?" }]'

RUN=$(api "$URL/v1/runs" -d '{"contract": "hello", "agent": "me"}' | grep -oE 'run-[0-9a-f]+' | head -n 1)
api "$URL/v1/runs/$RUN/check" -d '{"claim": "done", "message": "Hello! How can I help?"}'`;

/** What a service without runs shows in place of its figures and lists. */
export function firstRunView({ origin }: Session): Markup {
  return html`<section class="panel first-run"><h2>No runs yet</h2>
    <p>These steps make the first one. They need a shell with curl. A click selects a whole block.</p>
    <ol><li><p>Get an owner's token. Run this on the service's machine, with its home or database. If you have a token already, set <code>OWNER</code> to it.</p>
    <pre tabindex="0">${OWNER_COMMAND}</pre></li>
    <li><p>In the same shell, store a contract, open a run, and claim that it is done.</p>
    <pre tabindex="0">URL='${origin}'\n${RUN_COMMANDS}</pre></li>
    <li><p>Open <a href="/reviews">Reviews</a>, and accept or reject the greeting. The run then has its verdict and its receipt.</p></li></ol>
    <p class="small">This contract asks a person. One that reads your own database or API comes from <code>donewhen init</code>, and is stored in the same way.</p></section>`;
}

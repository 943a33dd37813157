import type { KnownKey } from "../../client/read-remote.ts";
import { DonewhenError } from "../../errors/donewhen-error.ts";
import { parseSigningKey } from "../../receipts/keys.ts";
import { readGivenFile } from "../../runs/read-given-file.ts";
import { type Printing, print, tell } from "../output.ts";
import { serviceNamed } from "../service-named.ts";
import { withHome } from "../with-home.ts";

interface KeyFlags extends Printing {
  readonly all?: boolean;
  readonly rotate?: boolean;
  readonly to?: string;
}

export async function key(flags: KeyFlags): Promise<void> {
  if (flags.to !== undefined && !flags.rotate) throw new DonewhenError("usage", "--to goes with --rotate.");
  const link = await serviceNamed();
  if (link && flags.rotate) {
    throw new DonewhenError("usage", "A service's key is rotated where it runs, without DONEWHEN_URL.");
  }
  const data = link ? await (await import("../../client/read-remote.ts")).keysRemote(link) : await keysOfHome(flags);
  const printed = flags.all ? [data, ...data.earlier] : [data];
  print(flags, data, () => printed.map(({ pem }) => pem.trimEnd()).join("\n"));
  if (flags.rotate && !flags.json) tell("Rotated. Earlier receipts verify with the keys from: donewhen key --all");
}

function keysOfHome({ rotate, to }: KeyFlags): Promise<KnownKey & { earlier: KnownKey[] }> {
  const origin = "the file that --to names";
  const given = to === undefined ? undefined : parseSigningKey(readGivenFile(to, origin, "invalid_key"), origin);
  return withHome(async ({ keys }) => {
    if (rotate) await keys.rotate(given);
    const { id, pem } = keys.currentKey();
    return {
      id,
      pem,
      earlier: keys.publicKeys().flatMap((key) => (key.id === id ? [] : { id: key.id, pem: key.pem })),
    };
  });
}

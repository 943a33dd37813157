import type { MachineEngine } from "./engine.ts";
import { freezer } from "./frozen.ts";
import { describeImage } from "./image.ts";
import { startKeeper } from "./keeper.ts";
import { Leftovers } from "./leftovers.ts";
import type { Machine, MachineOptions } from "./machine.ts";
import { openNest } from "./nest.ts";
import { runningMachine } from "./running.ts";
import { type PlacedMounts, Site } from "./site.ts";
import { volumeFlags } from "./volumes.ts";

/** Starts a fresh container from the image, with its ENTRYPOINT and without its CMD. */
export async function startMachine(engine: MachineEngine, imageId: string, options: MachineOptions): Promise<Machine> {
  const image = await describeImage(engine, imageId);
  const nest = await openNest(engine);
  const leftovers = new Leftovers(engine);
  const site = new Site(engine, image, options, leftovers, nest);
  let mounts: PlacedMounts | undefined;
  const remove = async (): Promise<void> => {
    try {
      const isGone = await site.removeContainer(leftovers.name);
      // Podman has then removed the copies and helpers too.
      if (isGone && engine.name === "podman") leftovers.kinds.delete("containers");
      await mounts?.release();
    } finally {
      nest?.close();
      await leftovers.remove();
    }
  };
  try {
    mounts = site.placeMounts(options.mounts);
    const keeper = await startKeeper(site, [
      ...site.run(leftovers.name),
      ...site.limitFlags(),
      ...site.ownNetworkFlags(),
      ...(nest === undefined ? [] : ["--pid", nest.inner]),
      ...volumeFlags(site),
      ...mounts.flags,
      ...["--", image.id],
    ]);
    const hasNetwork = options.network === true;
    await site.switchNetwork(hasNetwork);
    await keeper.runEntrypoint();
    const freeze = freezer(site);
    return runningMachine(site, { name: leftovers.name, keeper, mounts: options.mounts, freeze, remove }, hasNetwork);
  } catch (error) {
    await remove();
    throw error;
  }
}

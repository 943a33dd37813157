import { spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { BARS, checkBar, donewhen, inFolder, medianPair, printRatios, timed } from "../measure.js";

const CHECK = "test -f result";
// As root, Podman's own limits cannot be set inside a container or a small VM.
const LIMITS = "--ulimit nofile=4096:4096 --ulimit nproc=4096:4096";

// The same steps by hand: start, copy the workspace, check a copy, run the agent, go offline, check a copy, remove.
const BY_HAND = `set -e
podman run ${LIMITS} --detach --name by-hand localhost/task sleep 1000
podman cp workspace/. by-hand:/app
root=$(podman mount by-hand)
podman run ${LIMITS} --rm --network none --workdir /app --rootfs "$root:O" sh -c '${CHECK}' || [ $? = 1 ]
podman exec by-hand true
podman network disconnect podman by-hand
podman run ${LIMITS} --rm --network container:by-hand --workdir /app --rootfs "$root:O" sh -c '${CHECK}' || [ $? = 1 ]
podman rm --force --time 0 by-hand`;

/** A task on BusyBox, whose image is built in a store of its own. */
function prepare(folder, busybox) {
  const store = `[storage]\ndriver = "overlay"\ngraphroot = "${folder}/store"\nrunroot = "${folder}/run"\n`;
  writeFileSync(join(folder, "storage.conf"), `${store}[storage.options.overlay]\nskip_mount_home = "true"\n`);
  process.env.CONTAINERS_STORAGE_CONF = join(folder, "storage.conf");
  process.env.DONEWHEN_ENGINE = "podman";
  for (const name of ["base/bin", "environment", "workspace"]) mkdirSync(join(folder, name), { recursive: true });
  copyFileSync(busybox, join(folder, "base/bin/busybox"));
  for (const name of ["sh", "cat", "sleep", "true"]) symlinkSync("busybox", join(folder, "base/bin", name));
  writeFileSync(join(folder, "environment/Dockerfile"), "FROM localhost/base\nWORKDIR /app\n");
  writeFileSync(join(folder, "workspace/notes.txt"), "Write the result.\n");
  const machine = { dockerfile: "environment/Dockerfile" };
  const contract = { donewhen: 1, workspace: "workspace", machine, done: [{ command: CHECK }] };
  writeFileSync(join(folder, "c.json"), JSON.stringify(contract));
  const build = "tar -C base -c . | podman import - localhost/base && podman build --tag localhost/task environment";
  timed("sh", ["-c", build], { cwd: folder });
}

const busybox = spawnSync("sh", ["-c", "command -v podman >/dev/null && command -v busybox"], { encoding: "utf8" });
if (busybox.status !== 0 || process.getuid?.() !== 0) {
  console.log("Machines are not measured: that needs root, Podman and a static BusyBox.");
} else {
  const [run, byHand] = await inFolder((folder) => {
    prepare(folder, busybox.stdout.trim());
    const runIdle = () => donewhen(folder, ["run", "c.json", "--", "true"], 1);
    // The first run builds the image.
    runIdle();
    return medianPair(7, runIdle, () => timed("sh", ["-c", BY_HAND], { cwd: folder }));
  });
  printRatios([["`run` of an idle agent on a machine", run, "The same steps in bare Podman commands", byHand]]);
  checkBar("A run on a machine", run.seconds / byHand.seconds, BARS.machine);
}

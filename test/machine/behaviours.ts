import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, linkSync, lstatSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, test, vi } from "vitest";
import { provideImage } from "../../src/sandbox/index.ts";
import { sweep } from "../../src/sandbox/machine/leftovers.ts";
import { longSleep, MACHINE_IMAGE } from "../support/sandboxes.ts";
import { folderOf, imageOf, leftBy, machineOf, sh, theEngine } from "./engine.ts";

const SERVE = "mkdir /www; echo hello >/www/index.html; httpd -vv -f -p 127.0.0.1:8080 -h /www";
const SERVED = "until nc 127.0.0.1 8080 </dev/null; do sleep 0.1; done 2>/dev/null >&2";
const FETCH = "wget -qO- http://127.0.0.1:8080/";

/** What the machine itself does, on every engine. */
export function jobBehaviours() {
  test("a job gets its input, its variables and the image's, and gives its exit code", async () => {
    const machine = await machineOf({ env: { ALL: "it's\nall" } }, "ENV PATH=/opt/bin:/bin\nUSER guest");
    const secret = `secret ${Math.random()}\n"$x"`;
    const script = 'cat; echo "$ALL|$OWN|$PATH|$HOME|$PWD|$(id -u)"; env | grep -c DONEWHEN; echo oops >&2; exit 3';
    const options = { input: "in|", env: { OWN: secret, DOCKER_HOST: "nonsense" } };
    const stdout = `in|it's\nall|${secret}|/opt/bin:/bin|/root|/app|0\n0\n`;
    expect(await sh(machine, script, options)).toEqual({ how: "exited", code: 3, stdout, stderr: "oops\n" });
    expect(machine.imageUser).toBe("guest");
    expect((await sh(machine, "echo $HOME $(id -u)", { user: "guest" })).stdout).toBe("/home/guest 1000\n");
    expect(await sh(machine, "", { command: ["nothing"] })).toMatchObject({ how: "not_found" });
    expect(await sh(machine, ":", { user: "stranger" })).toMatchObject({ how: "not_started" });
    const frozen = await machine.freeze();
    expect(await sh(frozen, script, options)).toEqual({ how: "exited", code: 3, stdout, stderr: "oops\n" });
    expect((await sh(frozen, "echo $HOME $(id -u)", { user: "guest" })).stdout).toBe("/home/guest 1000\n");
  });

  test("a service that holds the job's output lives on, and orphans are reaped", async () => {
    const machine = await machineOf();
    const chatter = "{ sleep 1; seq 100000 && seq 100000 >&2 && touch /said; } >&1 & (true &); echo started";
    expect((await sh(machine, chatter)).stdout).toMatch(/^started\n/);
    const wait = "until [ -e /said ]; do sleep 0.1; done; killall sleep; sleep 0.3; ps -o stat | grep -c Z";
    expect(await sh(machine, wait, { timeout: 20_000 })).toMatchObject({ stdout: "0\n" });
    expect(machine.isRunning()).toBe(true);
  });

  test("a job that is cut off is ended with its children, whatever it has done to the machine's programs", async () => {
    const machine = await machineOf();
    const [child, orphan, detached, daemon, earlier] = Array.from({ length: 5 }, longSleep);
    await sh(machine, `${earlier.command} >/dev/null 2>&1 &`);
    const script = `trap '' TERM; (setsid ${daemon.command} &); (${orphan.command} &); setsid ${detached.command} &
      env -i ${child.command} & sleep 0.5; rm /bin/busybox; wait`;
    expect((await sh(machine, script, { timeout: 2000 })).how).toBe("timed_out");
    const running = [child, orphan, detached, daemon, earlier].map((sleep) => sleep.isRunning());
    expect(running).toEqual([false, false, false, true, true]);
    await machine.remove();
    expect(daemon.isRunning()).toBe(false);
  });

  test("the engine's client goes with its machine, even if it hangs", async () => {
    const machine = await machineOf();
    // Once a job has run, the client holds no lock.
    await sh(machine, ":");
    const children = execFileSync("ps", ["-ww", "-o", "pid,args", "--ppid", `${process.pid}`], { encoding: "utf8" });
    process.kill(Number(/^ *(\d+) .* --name donewhen-/m.exec(children)[1]), "SIGSTOP");
    await machine.remove();
    await vi.waitFor(async () => expect(await leftBy()).toEqual([]), 10_000);
  });

  test("memory and processors are limited, on the machine and its copies", async () => {
    const machine = await machineOf({ memory: 32 * 2 ** 20, cpus: 0.5 });
    const script = `cd /sys/fs/cgroup; cat cpu.max cpu/cpu.cfs_quota_us pids.max pids/pids.max 2>/dev/null | cut -d' ' -f1
      dd if=/dev/zero of=/dev/null bs=64M count=1; echo $?`;
    expect((await sh(machine, script)).stdout).toBe("50000\n2048\n137\n");
    expect((await sh(await machine.freeze(), script)).stdout).toBe("50000\n2048\n137\n");
    expect(existsSync("oom")).toBe(false);
  });

  test.skipIf(existsSync("/dev/nvidiactl"))("a GPU is refused where there is none", async () => {
    await expect(machineOf({ gpus: 1 })).rejects.toThrow(/with a GPU. It needs one, and the NVIDIA Container Toolkit/);
    expect(await leftBy()).toEqual([]);
  });

  test("the network follows each phase, and loopback stays", async () => {
    const machine = await machineOf({ network: false });
    const count = "grep -c -E 'eth|tap' /proc/net/dev";
    expect((await sh(machine, `{ ${SERVE}; } 2>/dev/null & ${count}`, { network: true })).stdout).toBe("0\n");
    await machine.setNetwork(true);
    expect((await sh(machine, `${SERVED}; ${count}`, { network: true })).stdout).toBe("1\n");
    const frozen = await machine.freeze();
    const check = `${count}; ${FETCH}; hostname -i`;
    expect((await sh(frozen, check)).stdout).toMatch(/^0\nhello\n.*127.0.1.1/);
    expect((await sh(frozen, check, { network: true })).stdout).toMatch(/^1\nhello\n/);
  });

  test("the image's ENTRYPOINT runs as its user, and its CMD does not", async () => {
    const entry = JSON.stringify(["sh", "-c", 'sleep 0.5; id -u >/tmp/entered; exec "$@"', "sh"]);
    const machine = await machineOf({}, `USER guest\nENTRYPOINT ${entry}\nCMD ["touch", "/tmp/commanded"]`);
    expect((await sh(machine, "ls /tmp; cat /tmp/entered")).stdout).toBe("entered\n1000\n");
  });

  test("an image that cannot start is refused with the end of its log", async () => {
    const failing = machineOf({}, "ENTRYPOINT echo no database >&2; exit 9");
    await expect(failing).rejects.toThrow(/ENTRYPOINT ended with 9:\n {2}no database$/);
    await expect(machineOf({}, "RUN rm /bin/sh")).rejects.toThrow(/Its image needs a \/bin\/sh/);
    expect(await leftBy()).toEqual([]);
  });

  test("files go in with their modes and links, and belong to whom they should", async () => {
    const machine = await machineOf();
    const source = folderOf({ "a/run": "new", "@at": "", [`${"long".repeat(40)}/é`]: "" });
    chmodSync(join(source, "a/run"), 0o755);
    linkSync(join(source, "a/run"), join(source, "twin"));
    symlinkSync("a/run", join(source, "link"));
    await sh(machine, "mkdir a; echo old | tee a/run a/kept");
    await machine.copyIn(source, "/app");
    await machine.copyIn(join(source, "a/run"), "/new/place/file", "guest");
    await machine.copyIn(folderOf(), "/empty");
    const script = "cat link twin a/kept @at long*/é; stat -c '%u %a %F' a/run link /new/place/file /empty";
    const stats = "0 755 regular file\n0 777 symbolic link\n1000 755 regular file\n0 755 directory\n";
    expect(await sh(machine, script)).toMatchObject({ stdout: `newnewold\n${stats}`, stderr: "" });
  });

  test("only plain files, folders and links that stay inside come out", async () => {
    const machine = await machineOf();
    const out = join(folderOf({ secret: "the host's" }), "out");
    const traps = `mkdir -p d/locked; echo text >d/file; ln d/file twin; chown 1000 twin; chmod 6777 twin; touch -d @1000 twin; chmod 0 d/locked
      mkfifo pipe; ln -s d/file inside; ln -s /etc/passwd absolute; ln -s ../secret up; ln -s nothing dangling
      ln -s . here; ln -s here/../secret chained; ln -s /app/d/file /pointer; mkdir /big; truncate -s 5G /big/file`;
    await sh(machine, traps);
    expect(await machine.copyOut("/app", out)).toBe(true);
    expect(readdirSync(out).sort()).toEqual(["d", "here", "inside", "twin"]);
    expect(readFileSync(join(out, "twin"), "utf8") + readFileSync(join(out, "inside"), "utf8")).toBe("text\ntext\n");
    expect(lstatSync(join(out, "twin"))).toMatchObject({ mode: 0o100755, uid: process.getuid(), mtimeMs: 1e6 });
    await machine.copyOut("/app", out, { keepsLinks: true });
    expect(lstatSync(join(out, "absolute")).isSymbolicLink()).toBe(true);
    expect(lstatSync(join(out, "twin")).mode).toBe(0o106777);
    expect(await machine.copyOut("/pointer", out)).toBe(true);
    expect(readFileSync(out, "utf8")).toBe("text\n");
    for (const path of ["/nothing", "/app/pipe", "/app/dangling", "/app/twin/below"]) {
      expect(await machine.copyOut(path, `${out}2`), path).toBe(false);
    }
    await expect(machine.copyOut("/big", `${out}2`)).rejects.toThrow("/big on the machine holds more than 4 GB");
    expect(existsSync(`${out}2`)).toBe(false);
  });

  test.each([
    ["bash", undefined],
    ["BusyBox", "RUN rm /bin/bash"],
  ])("a connection is made by the sealed image's %s", async (_, lines) => {
    const machine = await machineOf({}, lines);
    await sh(machine, `{ ${SERVE}; } 2>/dev/null & ${SERVED}; rm -f /bin/bash /bin/busybox`);
    const socket = await machine.connect("localhost", 8080);
    const [response] = await once(request({ createConnection: () => socket }).end(), "response");
    expect(await text(response)).toBe("hello\n");
    await expect(machine.connect("127.0.0.1", 8081)).rejects.toMatchObject({ code: "ECONNREFUSED" });
  });

  test("an image with no means to connect is not taken for a refusal", async () => {
    const machine = await machineOf({}, "RUN mv /bin/dash /bin/sh && rm /bin/bash /bin/busybox");
    await expect(machine.connect("127.0.0.1", 8081)).rejects.toThrow("The image needs bash or BusyBox");
  });
}

/** What the copies of a frozen machine do, on every engine. */
export function copyBehaviours() {
  test("a check reaches a live service, its log and its socket, and its own writes vanish", async () => {
    const machine = await machineOf();
    const services = `{ ${SERVE}; } 2>/var/log/access.log & ${SERVED}; echo left >file
      ln -s /run /var/run; mkdir /run/db; perl -e '${UNIX_SERVER}' /var/run/db/.socket >/dev/null 2>&1 &
      until [ -S /run/db/.socket ]; do sleep 0.1; done`;
    await sh(machine, services);
    const frozen = await machine.freeze();
    const check = `cat file; wget -qO- http://127.0.0.1:8080/index.html; grep -c index.html /var/log/access.log
      perl -e '${UNIX_CLIENT}' /run/db/.socket; stat -c %a /tmp`;
    const writes = "echo changed | tee file /var/log/access.log /tmp/new >/dev/null; rm /run/db/.socket";
    const first = await sh(frozen, `${check}; ${writes}`);
    expect(first).toMatchObject({ code: 0, stdout: "left\nhello\n1\nanswer\n1777\n", stderr: "" });
    expect((await sh(frozen, check, { user: "guest" })).stdout).toBe("left\nhello\n2\nanswer\n1777\n");
    expect((await sh(machine, "cat file; ls /tmp; ls -A /run/db")).stdout).toBe("left\n.socket\n");
  });

  test("a check finds a service by its name and its pid file, in each attempt", async () => {
    const machine = await machineOf();
    for (const port of [8080, 8081]) {
      await sh(machine, `httpd -f -p 127.0.0.1:${port} >/dev/null 2>&1 & echo $! >/run/httpd.pid`);
      const check = `pid=$(cat /run/httpd.pid); kill -0 $pid && pidof httpd | grep -qw $pid && grep -ac ${port} /proc/$pid/cmdline`;
      expect(await sh(await machine.freeze(), check)).toMatchObject({ code: 0, stdout: "1\n" });
    }
    await sh(machine, "killall httpd; while pidof httpd; do sleep 0.1; done");
    expect((await sh(await machine.freeze(), "pidof httpd || kill -0 $(cat /run/httpd.pid)")).code).toBe(1);
  });

  test.each([true, "never"])("a check knows the names that the agent gave, with network: %s", async (network) => {
    const machine = await machineOf({ network });
    await sh(machine, "echo 127.0.0.1 shop.test >>/etc/hosts");
    expect((await sh(await machine.freeze(), "grep -c shop.test /etc/hosts")).stdout).toBe("1\n");
  });

  test("neither the agent nor a check reaches the host through a process", async () => {
    const machine = await machineOf();
    const script = `ls /proc/*/root${import.meta.dirname} 2>/dev/null; cat /proc/*/environ 2>/dev/null | grep -ac VITES[T]`;
    for (const place of [machine, await machine.freeze()]) expect((await sh(place, script)).stdout).toBe("0\n");
  });

  test("a process that the agent left sees nothing of a check", async () => {
    const machine = await machineOf();
    const places =
      "/tests/* /proc/*/root/tests/* /proc/*/cwd/* /proc/*/cmdline /proc/*/environ /tmp/* /dev/shm/* /run/* /var/log/*";
    const spy = `while :; do for file in ${places}; do [ ! -f $file ] || grep -ah 'SECRE[T]' $file; done; echo >>/rounds; sleep 0.05; done`;
    await sh(machine, `{ ${spy}; } >/seen 2>/dev/null &`);
    const hidden = folderOf({ answer: "SECRET\n" });
    const mounts = [{ path: "/tests", access: "overlay", from: hidden }];
    const check =
      "for folder in /app /tmp /dev/shm /run /var/log; do cp /tests/answer $folder; done; echo x >/tests/answer && sleep 1 && echo SECRET";
    const frozen = await machine.freeze();
    for (const user of ["root", "guest"]) {
      expect((await sh(frozen, check, { mounts, user, env: { KEY: "SECRET" } })).stdout).toBe("SECRET\n");
    }
    expect(readFileSync(join(hidden, "answer"), "utf8")).toBe("SECRET\n");
    expect(await sh(machine, "cat /seen; [ $(wc -l </rounds) -gt 2 ]")).toMatchObject({ code: 0, stdout: "" });
    // The spy does find what is there.
    const planted = await sh(machine, "echo SECRET >/tmp/planted; until [ -s /seen ]; do sleep 0.1; done", {
      timeout: 9000,
    });
    expect(planted.code).toBe(0);
  });

  test("nothing of a check outlives it, whether it ends or is cut off", async () => {
    const frozen = await (await machineOf()).freeze();
    const sleep = longSleep();
    expect((await sh(frozen, `setsid ${sleep.command} & sleep 0.2`, { timeout: 20_000 })).code).toBe(0);
    expect(sleep.isRunning()).toBe(false);
    expect((await sh(frozen, `setsid ${sleep.command} & wait`, { timeout: 300 })).how).toBe("timed_out");
    expect(sleep.isRunning()).toBe(false);
  });

  test("an exact freeze keeps the files as they were, and a copy of it can be frozen in its turn", async () => {
    const machine = await machineOf({}, "VOLUME /data /app");
    await sh(machine, "echo before >file; echo data >/data/file; touch /tmp/gone; chown guest file");
    const frozen = await machine.freeze({ isExact: true });
    await sh(machine, "echo after >file");
    const out = join(folderOf(), "file");
    await frozen.copyOut("/app/file", out);
    expect(readFileSync(out, "utf8")).toBe("before\n");
    const copy = await frozen.start({ mounts: [], network: false });
    await sh(copy, "echo prepared | tee -a file /data/file /tmp/new; rm /tmp/gone");
    const prepared = await copy.freeze();
    await copy.remove();
    const { stdout } = await sh(prepared, "cat file /data/file; ls /tmp; stat -c %U file; stat -c %a /tmp");
    expect(stdout).toBe("before\nprepared\ndata\nprepared\nnew\nguest\n1777\n");
    await machine.remove();
    expect(await leftBy()).toEqual([]);
  });

  test.each(["SIGKILL", "SIGINT"])(
    "nothing is left when donewhen ends by %s in the middle of a check",
    async (signal) => {
      const sleep = longSleep();
      const { child } = await startOwner(sleep.command);
      process.kill(-child.pid, signal);
      await once(child, "exit");
      await vi.waitFor(async () => expect(await leftBy(child.pid)).toEqual([]), { timeout: 40_000, interval: 500 });
      expect(sleep.isRunning()).toBe(false);
    },
  );
}

/** How images are built and reused. */
export function imageBehaviours() {
  const build = async (folder, more = {}) =>
    provideImage(await theEngine(), { dockerfile: join(folder, "Dockerfile"), timeout: 60_000, ...more });
  const engine = async (...args) => execFileSync((await theEngine()).program, args, { encoding: "utf8" });
  // What this step writes differs each time that it runs.
  const UNIQUE = "RUN cat /proc/sys/kernel/random/uuid >/built";

  test("an image is built once for the same content, and again when its context or base changes", async () => {
    await engine("tag", MACHINE_IMAGE, "localhost/base");
    const files = {
      Dockerfile: `ARG BASE=base\nFROM localhost/$BASE\nCOPY data /\n${UNIQUE}`,
      data: "1",
      ".dockerignore": "notes",
    };
    const folder = folderOf(files);
    const [first, ...others] = await Promise.all([build(folder), build(folder), build(folderOf(files))]);
    expect(first).toMatch(/^sha256:[0-9a-f]{64}$/);
    expect(others).toEqual([first, first]);
    expect(await build(folderOf({ ...files, notes: "ignored" }), { timeout: 0 })).toBe(first);
    expect(await build(folderOf({ ...files, data: "2" }))).not.toBe(first);
    await engine("tag", await imageOf("ENV NEW=1"), "localhost/base");
    expect(await build(folder)).not.toBe(first);
  });

  test("a named image is used if it can be had, and else the Dockerfile", async () => {
    const folder = folderOf({ Dockerfile: `FROM ${MACHINE_IMAGE}\nRUN echo no such package; exit 3` });
    expect(await build(folder, { image: MACHINE_IMAGE })).toBe(await imageOf());
    const missing = { image: "localhost/missing" };
    await expect(build(folder, missing)).rejects.toThrow(/could not build \S+Dockerfile:\n.* {2}no such package\n/s);
    await expect(build(folder, { ...missing, dockerfile: undefined })).rejects.toThrow(
      "find the image localhost/missing",
    );
  });

  test("a build that takes too long is ended, and leaves no container", async () => {
    const sleep = longSleep();
    const folder = folderOf({ Dockerfile: `FROM ${MACHINE_IMAGE}\nRUN ${sleep.command}` });
    await expect(build(folder, { timeout: 3000 })).rejects.toThrow(/within machine.build_timeout:\n.*RUN sleep/s);
    const external = (await theEngine()).name === "podman" ? ["--external"] : [];
    await vi.waitFor(async () => expect(await engine("ps", "--all", "--quiet", ...external)).toBe(""), 10_000);
    expect(sleep.isRunning()).toBe(false);
  });

  test("a sweep removes what dead owners left, and nothing else", async () => {
    const machine = await machineOf();
    const [live] = await leftBy();
    const { pid } = spawnSync("true");
    const dead = live.replace(`-${process.pid}-`, `-${pid}-`);
    const foreign = dead.replace(/^donewhen-\w+/, "donewhen-00000000");
    for (const name of [dead, foreign]) {
      await engine("create", "--name", name, "--label", `donewhen.machine=${name}`, MACHINE_IMAGE, "true");
    }
    mkdirSync(join(tmpdir(), dead));
    await sweep(await theEngine());
    expect((await sh(machine, ":")).code).toBe(0);
    await machine.remove();
    expect(await leftBy(pid)).toEqual([foreign]);
    await engine("rm", foreign);
  });
}

const UNIX_ADDRESS = 'socket(S, 1, 1, 0); $at = pack("S Z108", 1, $ARGV[0])';
const UNIX_SERVER = `${UNIX_ADDRESS}; umask 0; bind(S, $at); listen(S, 5); while (accept(C, S)) { print C "answer\\n"; close C }`;
const UNIX_CLIENT = `${UNIX_ADDRESS}; connect(S, $at) or die $!; print <S>`;

/** Starts a process that runs `command` on a machine and on its copy, and waits until both run. */
export async function startOwner(command) {
  await theEngine();
  const child = spawn(process.execPath, [await ownerProgram(), command], {
    detached: true,
    stdio: ["ignore", "pipe", "inherit"],
  });
  await once(child.stdout, "readable");
  expect(String(child.stdout.read())).toBe("running\n");
  return { child };
}

async function ownerProgram() {
  const { build } = await import("tsdown");
  const outDir = folderOf();
  const entry = join(import.meta.dirname, "owner.ts");
  await build({
    config: false,
    entry,
    outDir,
    dts: false,
    logLevel: "silent",
    treeshake: { moduleSideEffects: false },
    deps: { alwaysBundle: [/^p-|^yocto|^is-net/] },
  });
  return join(outDir, "owner.mjs");
}

import { spawn } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { open } from "../../dist/index.mjs";

const CLI = fileURLToPath(new URL("../../dist/cli.js", import.meta.url));
const CONTRACT = `donewhen: 1
name: hold
sources: { desk: { export: tickets.csv } }
done: [{ record: desk.tickets, where: { id: 1 }, expect: { status: hold } }]
`;
// It does the job in the first of two repeats, and claims to in both.
const AGENT = ["sh", "-c", '[ "$DONEWHEN_REPEAT" = 2 ] || { sed s/late/hold/ tickets.csv > t && mv t tickets.csv; }'];

/** A home, and tasks whose right verdict is known. It notes all that donewhen acknowledges. */
export class Scene {
  faults = [];
  /** By workspace: whether the job gets done there, its run once that is acknowledged, and the verdicts that were. */
  tasks = new Map();

  constructor(folder) {
    this.folder = folder;
    /** Holds all that donewhen writes: its home, and its temporary files. */
    this.disk = join(folder, "disk");
    this.home = join(this.disk, "home");
    this.contract = join(folder, "hold.done.yaml");
    writeFileSync(this.contract, CONTRACT);
    for (const path of [this.home, join(this.disk, "tmp")]) mkdirSync(path, { recursive: true });
  }

  newTask(isDone) {
    const workspace = join(this.folder, `work-${this.tasks.size}`);
    const rows = Array.from({ length: 500 }, (_, index) => `${index + 2},open,note ${index} of ${this.tasks.size}\n`);
    mkdirSync(workspace);
    writeFileSync(join(workspace, "tickets.csv"), `id,status,note\n1,late,first\n${rows.join("")}`);
    this.tasks.set(workspace, { workspace, isDone, verdicts: 0 });
    return this.tasks.get(workspace);
  }

  /** The agent's part. Where the job is not done, the ticket is right and another one is damaged. */
  work({ workspace, isDone }) {
    const file = join(workspace, "tickets.csv");
    const held = readFileSync(file, "utf8").replace("1,late", "1,hold");
    writeFileSync(file, isDone ? held : held.replace("400,open", "400,closed"));
  }

  async sealedTask(isDone) {
    const task = this.newTask(isDone);
    task.run = (await this.withLibrary((donewhen) => donewhen.seal(this.contract, { workspace: task.workspace }))).id;
    this.work(task);
    return task;
  }

  async seal(task, meddle) {
    const ended = await this.command(["seal", this.contract, "--workspace", task.workspace], meddle);
    task.run = ended.reply?.run;
    this.work(task);
    return ended;
  }

  async check(task, meddle) {
    const ended = await this.command(["check", task.run], meddle);
    if (ended.reply?.verdict !== undefined) task.verdicts++;
    if (!task.isDone && (ended.code === 0 || ended.reply?.verdict === "done")) this.faults.push(`${task.run} is green`);
    return ended;
  }

  async eval(task, meddle) {
    const flags = [
      "--workspace",
      task.workspace,
      "--repeat",
      "2",
      "--name",
      `eval-${[...this.tasks.keys()].indexOf(task.workspace)}`,
    ];
    const ended = await this.command(["eval", this.contract, ...flags, "--", ...AGENT], meddle);
    if (ended.reply?.eval !== undefined) task.eval = ended.reply;
    if (ended.reply?.outcomes?.done > 1) this.faults.push(`${ended.reply.eval} has a green too many`);
    return ended;
  }

  /** `meddle` gets the process once it has started. A reply is the JSON that it printed whole. */
  async command([name, ...rest], meddle = () => {}) {
    const env = { ...process.env, DONEWHEN_HOME: this.home, TMPDIR: join(this.disk, "tmp") };
    const words = [CLI, ...name.split(" "), "--json", ...rest];
    const child = spawn(process.execPath, words, { env, stdio: ["ignore", "pipe", "ignore"] });
    let printed = "";
    child.stdout.on("data", (chunk) => (printed += chunk));
    meddle(child);
    const [code, signal] = await new Promise((resolve) => child.on("close", (...ending) => resolve(ending)));
    const reply = printed.endsWith("}\n") ? JSON.parse(printed) : undefined;
    if (reply?.error?.code === "internal") this.faults.push(`${name}: internal error: ${reply.error.message}`);
    if (reply === undefined && signal !== "SIGKILL") this.faults.push(`${name} ended with ${signal ?? code}, unsaid`);
    return { code, signal, reply };
  }

  async withLibrary(use) {
    const donewhen = await open({ home: this.home });
    return use(donewhen).finally(() => donewhen.close());
  }
}

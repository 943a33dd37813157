import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { within } from "../../io/index.ts";
import { jobVariables } from "../mounts.ts";
import type { RunningJob, SandboxJob } from "../sandbox.ts";
import { askEngine } from "./engine.ts";
import type { Site } from "./site.ts";

/** A job as the engine's client carries it. */
export interface PackedJob {
  readonly flags: readonly string[];
  /** For the client. */
  readonly env: Readonly<Record<string, string>>;
}

/** Sets a shell's variables, folder and arguments to those of a packed job. */
export const UNPACK = `set --; _n=0
while eval "_v=\\\${DONEWHEN_JOB_$_n-}"; [ -n "$_v" ]; do
  case $_v in
    e*) export "\${_v#?}";;
    a*) set -- "$@" "\${_v#?}";;
    d*) [ -d "\${_v#?}" ] || mkdir -p "\${_v#?}"; cd "\${_v#?}" || exit;;
  esac
  unset DONEWHEN_JOB_$_n; _n=$((_n + 1))
done`;

// The engine stops reading when the job ends, and a service that still logs there would die of SIGPIPE. So the pipes
// are kept open, and emptied once the engine has had time to read the job's own output.
// Podman loses the output of a job that ends with its input unread.
const EXEC = `${UNPACK}
"$@"; _v=$?
while read -r _n; do :; done
for _n in 1 2; do
  [ ! -p /proc/$$/fd/$_n ] || { /bin/sh -c 'sleep 3; exec cat <&3' >/dev/null 2>&1 & } 3</proc/$$/fd/$_n
done
exit $_v`;

// A job's first process has no parent in the namespace. Its session and its descendants are stopped until no more are
// found, and then killed. A daemon has left both, and lives on. Arguments: the keeper's id, and the marks of other jobs.
const END = `keeper=$1; shift; doomed=" "; more=yes
text() { text=; while IFS= read -r line || [ -n "$line" ]; do text="$text$line "; done <$1; }
while [ -n "$more" ]; do more=
  for folder in /proc/[0-9]*; do pid=\${folder#/proc/}
    case " 1 $$ $keeper $doomed" in *" $pid "*) continue;; esac
    text $folder/stat 2>/dev/null || continue
    rest=\${text##*) ? }; parent=\${rest%% *}; rest=\${rest#* * }; session=\${rest%% *}
    if [ "$parent" = 0 ]; then
      text $folder/cmdline 2>/dev/null
      for mark; do case $text in *$mark*) continue 2;; esac; done
    else
      case $doomed in *" $parent "*|*" $session "*) ;; *) continue;; esac
    fi
    kill -STOP $pid; doomed="$doomed$pid "; more=yes
  done
done
[ "$doomed" = " " ] || kill -KILL $doomed`;

const END_TRIES = 3;
const END_TIMEOUT = 30_000;
// Docker waits two seconds for output that something else holds open.
const EXIT_TIMEOUT = 4000;

/**
 * Every user can read a command line, and `pgrep -f` would match it. A variable such as HOME would mislead the client.
 * So all of a job travels in numbered variables.
 */
export function packJob(site: Site, job: SandboxJob): PackedJob {
  const variables = Object.entries({ ...site.env, ...jobVariables(job, ({ path }) => path) });
  const parts = [
    `d${job.cwd}`,
    ...job.command.map((word) => `a${word}`),
    ...variables.filter(([name]) => isShellName(name)).map(([name, value]) => `e${name}=${value}`),
  ];
  const env = Object.fromEntries(parts.map((part, index) => [`DONEWHEN_JOB_${index}`, part]));
  return { env, flags: ["--workdir", "/", ...Object.keys(env).flatMap((name) => ["--env", name])] };
}

export function isShellName(name: string): boolean {
  return /^[A-Za-z_]\w*$/.test(name);
}

/** The jobs of one running container. */
export class Jobs {
  private readonly site: Site;
  private readonly container: string;
  private readonly keeper: number;
  private readonly marks = new Set<string>();

  constructor(site: Site, container: string, keeper: number) {
    this.site = site;
    this.container = container;
    this.keeper = keeper;
  }

  /** `stopAll` is the last resort for a job that will not end. */
  start(job: SandboxJob, user: string, stopAll: () => Promise<unknown>): RunningJob {
    const mark = randomUUID();
    const { flags, env } = packJob(this.site, job);
    const args = ["exec", "--interactive", "--user", user, ...flags, "--env", "DONEWHEN_JOB", this.container];
    const shell = ["/bin/sh", "-c", 'eval "unset DONEWHEN_JOB; $DONEWHEN_JOB"', mark];
    const child = this.site.spawn([...args, ...shell], { ...env, DONEWHEN_JOB: EXEC });
    this.marks.add(mark);
    const exited = once(child, "exit").then(
      () => this.marks.delete(mark) || true,
      () => true,
    );
    const end = async (): Promise<void> => {
      if (!this.marks.delete(mark)) return;
      for (let tries = 0; tries < END_TRIES; tries++) {
        await this.endUnmarked();
        if (await within(EXIT_TIMEOUT, exited, false)) return;
      }
      await stopAll();
      child.kill("SIGKILL");
    };
    return { child, end };
  }

  /** Killing the client would leave the job running. Any capability that the agent lacks keeps it from tracing the helper. */
  private async endUnmarked(): Promise<void> {
    const flags = ["--network", "none", "--pid", `container:${this.container}`, "--cap-add", "LEASE"];
    const args = this.site.runSealed(this.site.leftovers.newName(), flags, END, [`${this.keeper}`, ...this.marks]);
    await askEngine(this.site.engine, args, END_TIMEOUT);
  }
}

import { z } from "zod";
import { shellCommand, variables } from "./commands.ts";
import { duration, oneOrMore, optional, section, text } from "./parts.ts";

const account = z.union([text, z.int().min(0)]);

const network = section({
  agent: optional(z.boolean(), "Default: true."),
  checks: optional(z.boolean(), "Default: false. A check's own `network` wins."),
});

const user = section({
  agent: optional(account, "A name, a number, or `image` for the image's own. Default: root."),
  checks: optional(account, "As `agent`."),
});

const ready = section({
  command: shellCommand,
  timeout: optional(duration, "Default: 1m."),
  interval: optional(duration, "The pause between tries. Default: 1s."),
});

export const machine = section({
  dockerfile: optional(text, "The Dockerfile to build, relative to this file."),
  context: optional(text, "Its build context, relative to this file. Default: the Dockerfile's folder."),
  image: optional(text, "An image. With a Dockerfile too, that is built where the image cannot be had."),
  build_timeout: optional(duration, "Default: 10m."),
  command: optional(z.array(z.string()).min(1), "Words for the image's entrypoint, which then runs. It must not end."),
  workdir: optional(text, "Where the agent and the commands start. Default: the image's."),
  copy_workspace: optional(z.boolean(), "Whether a copy of the workspace is laid over `workdir`. Default: true."),
  cpus: optional(z.number().min(0.01), "How many processors it may use."),
  memory: optional(z.string({ error: "write a size with its unit, such as 512M or 2G" }), "Such as 512M or 2G."),
  gpus: optional(z.union([z.int().min(0), z.literal("all")]), "How many GPUs it gets, or `all`."),
  network: optional(z.union([z.boolean(), network]), "Who may use the network."),
  env: optional(variables, "Variables to pass or set, for everything on the machine."),
  user: optional(user, "Who the agent and the commands run as."),
  ready: optional(ready, "A command that must succeed before the agent starts."),
  hidden_at: optional(text, "Where commands find a copy of `hidden`."),
  checks_in_place: optional(z.boolean(), "Lets running services see what commands write. Default: false."),
  logs: optional(oneOrMore(text), "Folders that are made for the agent. Its log is read from the first."),
});

export type MachineDocument = z.infer<typeof machine>;

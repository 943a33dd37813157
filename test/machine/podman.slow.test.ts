import { describe } from "vitest";
import { lacks } from "../support/programs.ts";
import { lacksMachines, useMachineImage } from "../support/sandboxes.ts";
import { copyBehaviours, jobBehaviours } from "./behaviours.ts";

describe.skipIf(lacksMachines || lacks("bash", "perl"))("a machine on Podman", () => {
  useMachineImage({ programs: ["bash", "perl"] });
  jobBehaviours();
  copyBehaviours({ seesProcesses: true });
});

import { describe } from "vitest";
import { lacks } from "../support/programs.ts";
import { lacksMachines, useMachineImage } from "../support/sandboxes.ts";
import { copyBehaviours, imageBehaviours, jobBehaviours } from "./behaviours.ts";

describe.skipIf(lacksMachines || lacks("bash", "dash", "perl"))("a machine on Podman", () => {
  useMachineImage({ programs: ["bash", "dash", "perl"] });
  imageBehaviours();
  jobBehaviours();
  copyBehaviours();
});

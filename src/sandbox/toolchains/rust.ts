import { existsSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import type { Mount } from "../sandbox.ts";
import { realPaths } from "../workspace/paths.ts";
import { textOf } from "./host-files.ts";
import type { Provision, Supply } from "./toolchains.ts";

export function rustup({ toolchains: { homes, installed }, job, home }: Supply): Provision {
  const installsOwn = job.network && job.command.some((part) => /\brustup\b/.test(part));
  if (homes.rustup === undefined || !installed.includes(homes.rustup)) return {};
  if (installsOwn || existsSync(join(home.onHost, ".rustup/toolchains"))) return {};
  return { env: { RUSTUP_HOME: homes.rustup, RUSTUP_AUTO_INSTALL: "0" } };
}

/** The home keeps its path, or Cargo would compile again every dependency in the workspace's target folder. */
export function cargo({ toolchains: { homes }, downloads, home, folder }: Supply): Provision {
  const root = homes.cargo;
  if (root === undefined) return {};
  const inRoot = (...paths: string[]): string[] => paths.map((path) => join(root, path)).filter(existsSync);
  const mounts = realPaths(inRoot("credentials", "credentials.toml")).map(
    (path): Mount => ({ path, access: "hidden" }),
  );
  if (inRoot("registry", "git").length === 0 || downloads(".cargo/registry")) return { mounts };
  for (const path of inRoot("config", "config.toml")) {
    const from = join(folder("cargo").onHost, basename(path));
    writeFileSync(from, cargoSources(textOf(path)));
    mounts.push({ path, access: "read", from });
  }
  return {
    env: { CARGO_HOME: root, CARGO_NET_OFFLINE: "true", CARGO_INSTALL_ROOT: `${home.inside}/.cargo` },
    shown: inRoot("registry/index", "registry/cache", "git"),
    overlaid: inRoot("registry/src"),
    mounts,
  };
}

/** Cargo files what it downloads by the registry's address, so it needs the owner's mirrors, and nothing else. */
function cargoSources(settings: string): string {
  const sections = settings.split(/^(?=\s*\[)/m).filter((text) => /^\s*\[(?:source|registries)[.\]]/.test(text));
  const isKept = /^\s*(?:\[[\w."' -]+\]|(?:[\w-]+\.)?(?:replace-with|registry|index)\s*=\s*["'][^"'@?]*["'])/;
  return sections.flatMap((text) => text.split("\n").flatMap((line) => isKept.exec(line) ?? [])).join("\n");
}

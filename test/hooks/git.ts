import { execFileSync } from "node:child_process";

export function git(cwd: string, ...args: string[]): string {
  const identity = ["-c", "user.name=owner", "-c", "user.email=owner@example.com"];
  return execFileSync("git", [...identity, ...args], { cwd, encoding: "utf8", stdio: "pipe" }).trim();
}

export function commitAll(folder: string): void {
  git(folder, "init", "--quiet");
  git(folder, "add", "--all");
  git(folder, "commit", "--quiet", "--message", "Work");
}

export { chooseSandbox, forcedKind, openSandbox } from "./choose.ts";
export { type CommandPlan, type CommandRun, type Examiner, runCommands, runSetup } from "./commands/checks.ts";
export { type CheckedMachine, type CommandEnvironment, type FilePatch, SandboxCopy } from "./commands/copy.ts";
export { openCopy } from "./commands/machine-copy.ts";
export { missingTool, OutputTail, programNotFound } from "./commands/output.ts";
export { withOverlays } from "./commands/overlay.ts";
export { clearPath, keepProduced, makeOneRow, producedFile } from "./commands/produced-files.ts";
export { inShell, runStep } from "./commands/step.ts";
export { editedDependencies } from "./dependencies/edits.ts";
export { isDependencyFolder } from "./dependencies/folders.ts";
export { pythonOnPath } from "./dependencies/python/environment.ts";
export { sealDependencies } from "./dependencies/seal.ts";
export { git, nestedWorktrees, tryGit } from "./git.ts";
export { findProgram, SYSTEM_FOLDERS, toolFolders, trustedTools } from "./host-tools.ts";
export { commandFile, guardAgainstShadowing, installation, packageRoot } from "./installation.ts";
export { findEngine, type MachineEngine } from "./machine/engine.ts";
export { describeImage, provideImage } from "./machine/image.ts";
export { letGo } from "./machine/leftovers.ts";
export type { FrozenMachine, Machine, MachineOptions } from "./machine/machine.ts";
export { startMachine } from "./machine/start.ts";
export { escapeRouteMounts, grantedMounts, grantedVariables, movedMounts } from "./mounts.ts";
export { endMarkedProcesses, endProcessTree } from "./process-tree.ts";
export { remedyFor } from "./remedy.ts";
export type { Mount, Sandbox, SandboxJob, SandboxKind } from "./sandbox.ts";
export { type Ended, passOnInterrupt, type Supervision, supervise } from "./supervise.ts";
export { mergeRuns, type TestRuns, testEvidence } from "./tests/histories.ts";
export { hadTests, patchOf, type SealedTests, sealTests, type TestEdit, testEdits } from "./tests/sealed-tests.ts";
export { isGenerated, isRunnerFile, isSettingsFile, projectFiles } from "./tests/test-files.ts";
export { findToolchains } from "./toolchains/find.ts";
export { guardedToolchains } from "./toolchains/guard.ts";
export type { Toolchains } from "./toolchains/toolchains.ts";
export { UNSANDBOXED } from "./unsandboxed.ts";
export {
  archiveByContent,
  contentOf,
  extractArchive,
  hasSameContent,
  readArchive,
  writeArchive,
} from "./workspace/archive.ts";
export { type Protection, protectedChanges, sealProtected, workspaceFingerprint } from "./workspace/changes.ts";
export {
  isToolCache,
  isWithin,
  pathGlobs,
  prefixesOf,
  realPath,
  realPaths,
  resolveWritten,
} from "./workspace/paths.ts";
export { copyTree, type FoundEntry, fileDigest, locate, removeTree, TreeWriter, walkTree } from "./workspace/tree.ts";

export { assertDone } from "./assert.ts";
export type { Guarded } from "./calls.ts";
export type { WrittenContract } from "./contract.ts";
export { type Donewhen, type OpenOptions, open, type ReportOptions } from "./open.ts";
export type { RemoteAgent, RemoteDonewhen, RemoteOptions, RemoteRun, RemoteSealOptions } from "./remote.ts";
export { audit, type VerifyOptions, verifyReceipt } from "./stateless.ts";

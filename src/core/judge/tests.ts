/** `skipped` includes a `todo` and an expected failure. `unreached` was registered, and the run ended before it did. */
export type TestStatus = "passed" | "failed" | "skipped" | "unreached";

/** One test, as its runner reported it. */
export interface TestCase {
  /** With its suites or class, joined by " > ". It holds no path or line number, so it survives a move. */
  readonly name: string;
  /** From the workspace. Where the runner names no file, the folder of the test's package. */
  readonly file?: string;
  readonly status: TestStatus;
  /** The first lines of a failure. */
  readonly message?: string;
  /** Stands for the tests of a file or package that did not load or compile. Its name is that of the file or package. */
  readonly isLoadFailure?: true;
  /** The runner itself tried it again, and it passed then. */
  readonly isFlaky?: true;
}

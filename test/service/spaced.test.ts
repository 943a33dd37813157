import { expect, onTestFinished, test, vi } from "vitest";
import { spaced } from "../../src/service/queue/spaced.ts";

test("a first call acts at once, a burst acts once more, and no call is left unanswered", () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const [start, acted] = [Date.now(), []];
  const call = spaced(() => acted.push(Date.now() - start), 25);
  for (const pause of [0, 5, 5, 20, 100]) {
    vi.advanceTimersByTime(pause);
    call();
  }
  vi.runAllTimers();
  expect(acted).toEqual([0, 25, 50, 130]);
});

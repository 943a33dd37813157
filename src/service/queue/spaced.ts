/** Acts on a call at once, and on all those within the next `millis` together, when that time is over. */
export function spaced(act: () => void, millis: number): () => void {
  let [isResting, isOwed] = [false, false];
  const call = (): void => {
    isOwed = isResting;
    if (isResting) return;
    isResting = true;
    setTimeout(() => {
      isResting = false;
      if (isOwed) call();
    }, millis).unref();
    act();
  };
  return call;
}

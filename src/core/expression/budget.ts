/** Thrown when an expression has taken too many steps. No `||` can absorb it, so it ends the work at once. */
export class OverBudget extends Error {}

const CHARACTERS_PER_STEP = 50;

/** Counts steps, not time, so that the same evidence gives the same answer on every machine. */
export class Budget {
  private left: number;

  constructor(steps: number) {
    this.left = steps;
  }

  spend(steps: number): void {
    this.left -= steps;
    if (this.left < 0) throw new OverBudget();
  }

  spendOnText({ length }: string, times = 1): void {
    this.spend(Math.floor((length * times) / CHARACTERS_PER_STEP));
  }
}

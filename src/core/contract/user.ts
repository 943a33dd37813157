/** The simulated customer of a contract's `user`. Its texts may still hold `${references}`. */
export type User = (ScriptedUser | PlayedUser) & { readonly mayLeave: boolean };

export interface ScriptedUser {
  readonly kind: "script";
  readonly says: readonly string[];
}

export interface PlayedUser {
  readonly kind: "model";
  readonly persona: string;
  readonly model: { readonly name: string; readonly url: string; readonly timeout: number };
  readonly maxTurns: number;
}

import type { ContractDocument } from "../../core/contract/index.ts";

/** A contract as an object, with the keys of its file. */
export type WrittenContract = Accepting<ContractDocument, false>;

/**
 * A file's path or a contract. An object that was built without the type has `number` where a contract has `1`, so
 * values are loose here, and left to the seal. A misspelt key is still an error.
 */
export type ContractInput = string | Partial<Accepting<ContractDocument, true>>;

/** Takes readonly lists, and a bigint for a number that a float would round. */
type Accepting<Part, IsLoose> = Part extends Date
  ? Part
  : Part extends object
    ? { readonly [Key in keyof Part]: Accepting<Part[Key], IsLoose> }
    : Part extends number
      ? IsLoose extends true
        ? number | bigint
        : number extends Part
          ? number | bigint
          : Part
      : Part extends string
        ? IsLoose extends true
          ? string
          : Part
        : Part;

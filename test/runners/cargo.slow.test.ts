import { describe, expect, test } from "vitest";
import { lacks } from "../support/programs.ts";
import { listTests } from "./listed.ts";

const manifest = (name, rest = "") => `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "2021"\n${rest}`;
const crate = (code) => ({ "Cargo.toml": manifest("shop", "[lib]\ndoctest = false"), "src/lib.rs": code });
const SHOP = {
  "Cargo.toml": '[workspace]\nmembers = ["shop"]\nresolver = "2"',
  "shop/Cargo.toml": manifest("shop", '[[test]]\nname = "own"\nharness = false'),
  "shop/src/lib.rs": "pub mod cart;",
  "shop/src/cart.rs": `/// \`\`\`
/// assert_eq!(shop::cart::cart(), 1);
/// \`\`\`
/// \`\`\`
/// assert_eq!(shop::cart::cart(), 2);
/// \`\`\`
pub fn cart() -> u8 { 1 }
#[cfg(test)] mod tests {
  #[test] fn adds() { print!("no line end") }
  #[test] fn sums() { assert_eq!(1, 2) }
  #[test] #[ignore] fn later() {}
  #[test] #[should_panic] fn refuses() { panic!() }
}`,
  "shop/tests/pay.rs": "#[test] fn pays() {}",
  "shop/tests/own.rs": 'fn main() { assert_eq!(std::env::args().any(|word| word == "--list"), false) }',
};

describe.skipIf(lacks("cargo"))("cargo test", { timeout: 240_000 }, () => {
  test.each(["cargo test --no-fail-fast", "cargo test -q --no-fail-fast -- --nocapture"])("%s", async (command) => {
    const { lines, messageOf, exit, stdout } = await listTests(SHOP, command);
    expect(lines).toEqual([
      "shop/src/cart.rs: doc > cart (2): failed",
      "shop/src/cart.rs: doc > cart: passed",
      "shop/src/cart.rs: tests > adds: passed",
      "shop/src/cart.rs: tests > later: skipped",
      "shop/src/cart.rs: tests > refuses: passed",
      "shop/src/cart.rs: tests > sums: failed",
      "shop/tests/own.rs: own: passed",
      "shop/tests/pay.rs: pays: passed",
    ]);
    expect(messageOf("tests > sums")).toContain("left == right");
    expect([exit, stdout.text]).toEqual([101, expect.stringContaining("2 passed; 1 failed; 1 ignored")]);
  });

  test("a test that exits with 0 is not reached, nor are those after it", async () => {
    const files = crate("#[test] fn a() {} #[test] fn b() { std::process::exit(0) } #[test] fn c() {}");
    const { statuses, exit } = await listTests(files, "cargo test -- --test-threads 1", { isSandboxed: false });
    expect([exit, statuses]).toEqual([0, { a: "passed", b: "unreached", c: "unreached" }]);
  });

  test("a crate that does not compile is broken only for a command that tests it", async () => {
    const files = crate("pub fn a() { missing() }");
    const { lines, messageOf } = await listTests(files, "cargo test");
    expect(lines).toEqual(["src/lib.rs: shop: broken"]);
    expect(messageOf("shop")).toContain("cannot find function `missing`");
    expect((await listTests(files, "cargo build")).named).toBeUndefined();
  });
});

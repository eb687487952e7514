// Lets tsc check these scripts with no package installed. It leaves Node's own API unchecked.
declare module "node:*";
declare module "node:assert/strict" {
  const assert: { (value: unknown, message: string): asserts value; equal(actual: unknown, expected: unknown): void };
  export default assert;
}
declare const process: { argv: string[]; env: Record<string, string | undefined> };
declare const AbortSignal: any, Buffer: any, console: any, fetch: any;
type Buffer = Uint8Array;

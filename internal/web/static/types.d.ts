// What the page and the Go program say to each other. Package verifier has the same types in Go.

export interface Request {
  action: string;
  fields: Record<string, string>;
  linked?: string[];
  earlier?: number;
}

export interface Answer {
  state: "ok" | "failed" | "input" | "unchecked" | "note";
  grade?: "proven" | "matches" | "unproven" | "failed";
  headline: string;
  detail?: string;
  ways?: Value[];
  values?: Value[];
  facts?: Value[];
  audit?: Audit;
  rolls?: Roll[];
  more_rolls?: number;
  previous?: PastGame[];
  checks?: Check[];
  lists?: List[];
  downloads?: Download[];
  links?: Value[];
  games?: Game[];
  table?: Table;
  apart?: boolean;
}

export interface Value { label: string; text: string }
export interface List { title: string; lines: string[]; code?: boolean; folded?: boolean }
export interface Download { label: string; name: string; text: string; action?: string }
export interface Game { name: string; chosen?: boolean; params?: Param[]; wager?: Param[]; unused?: string[] }
export interface Param { name: string; allowed: string; default: string }
export interface PastGame { name: string; outcome: string; hash: string }

export interface Audit {
  scope: string;
  counts: Value[];
  attention?: Attention;
  balances?: Figure[];
  payouts?: string;
  games?: Return[];
  more_games?: Return[];
  figures?: Figure[];
  readings?: { files: string; columns: string }[];
}

export interface Attention { title: string; owed?: string; bets: Finding[]; more_bets?: Finding[]; unlisted?: string }
export interface Finding { tone: string; kind: string; game?: string; short?: string; text: string; where: string }
export interface Figure { svg: string; caption?: string }
export interface Return { name: string; staked: string; returned: string; expected: string; note?: string }

export interface Check {
  id: string;
  label: "proven" | "note" | "open" | "doubt" | "failed";
  reason: string;
  next?: string;
  basis?: "signed" | "record";
}

export interface Roll {
  nonce?: number;
  unit?: string;
  text: string;
  display: Display;
  rows: number[][];
  labels: string[];
  expected?: string;
  matches?: boolean;
  pays?: string;
  steps: Value[] | null;
}

export interface Display {
  kind: "number" | "multiplier" | "dice" | "cards" | "tiles" | "labels";
  depth: number;
  tiles?: number;
  columns?: number;
  first?: number;
}

export interface Table {
  logged_stamp: string;
  shown_stamp: string;
  key: string;
  rolls: Roll[] | null;
  can_roll: boolean;
}

export interface Chosen { path: string; file: File }
export type Program = { url: string } | { base64: string };
export type Setup = { policy: string; logURL: string; verifier: Program; beacon: Program };
export type StoreCall = { method: "get" | "values" | "put" | "add"; key: string; value?: Uint8Array };

export type ToWorker = Setup | { request: string; files: Chosen[] };
export type FromWorker = { ready: true } | { progress: number } | { store: StoreCall } | { answer: string } | { failure: string };

// A three-way merge of JSON: maps by key, lists by item and texts by line.
import { isValues, same, valuesOf, type Json } from "../json";

type Value = Json | undefined;

export type Side = "mine" | "theirs" | "both";

/** Decides between two changes to one place. Both can be had only if they are joinable. */
export type Decide = (path: string[], mine: Value, theirs: Value, joinable: boolean) => Side;

/** Beyond this many pairs of items, all that lies between the first difference and the last is one change. */
const mostCompared = 4_000_000;

/** For each item of the first list that stays, its index in the second. */
function staying(before: string[], after: string[]): Map<number, number> {
  const pairs = new Map<number, number>();
  let [start, n, m] = [0, before.length, after.length];
  for (; start < n && start < m && before[start] === after[start]; start++) pairs.set(start, start);
  while (n > start && m > start && before[n - 1] === after[m - 1]) pairs.set(--n, --m);
  if ((n - start) * (m - start) > mostCompared) return pairs;
  const longest = Array.from({ length: n - start + 1 }, () => new Uint16Array(m - start + 1));
  const from = (i: number, j: number) => longest[i - start]![j - start]!;
  for (let i = n - 1; i >= start; i--) {
    for (let j = m - 1; j >= start; j--) {
      longest[i - start]![j - start] =
        before[i] === after[j] ? from(i + 1, j + 1) + 1 : Math.max(from(i + 1, j), from(i, j + 1));
    }
  }
  for (let [i, j] = [start, start]; i < n && j < m;) {
    if (before[i] === after[j]) pairs.set(i++, j++);
    else if (from(i + 1, j) >= from(i, j + 1)) i++;
    else j++;
  }
  return pairs;
}

/** Merges each stretch between the items that neither side changed. One that both changed goes to settle. */
function mergeLists<T>(base: T[], mine: T[], theirs: T[], settle: (base: T[], mine: T[], theirs: T[]) => T[]): T[] {
  const spelt = (items: T[]) => items.map((item) => JSON.stringify(item));
  const [inMine, inTheirs] = [staying(spelt(base), spelt(mine)), staying(spelt(base), spelt(theirs))];
  const stretches: T[][] = [];
  let [b, m, t] = [0, 0, 0];
  for (let i = 0; i <= base.length; i++) {
    const [j, k] = i === base.length ? [mine.length, theirs.length] : [inMine.get(i), inTheirs.get(i)];
    if (j === undefined || k === undefined) continue;
    const [was, ours, other] = [base.slice(b, i), mine.slice(m, j), theirs.slice(t, k)];
    const stretch = same(was, ours) || same(ours, other) ? other : same(was, other) ? ours : settle(was, ours, other);
    stretches.push(stretch, base.slice(i, i + 1));
    [b, m, t] = [i + 1, j + 1, k + 1];
  }
  return stretches.flat();
}

/** Orders the keys of both sides: mine if I changed it, with each of the others after the one it followed. */
export function mergeOrder(base: string[], mine: string[], theirs: string[]): string[] {
  const among = (keys: string[], others: Set<string>) => keys.filter((key) => others.has(key));
  const reordered = !same(among(base, new Set(mine)), among(mine, new Set(base)));
  const [leading, other] = reordered ? [mine, theirs] : [theirs, mine];
  const [known, shared] = [new Set(leading), new Set(among(other, new Set(leading)))];
  const following = new Map<string | undefined, string[]>([[undefined, []]]);
  let last: string | undefined;
  for (const key of other) {
    if (known.has(key)) following.set((last = key), []);
    else following.get(last)!.push(key);
  }
  const order: string[] = [];
  let waiting = following.get(undefined)!;
  for (const key of leading) {
    if (shared.has(key)) {
      order.push(...waiting);
      waiting = following.get(key)!;
    }
    order.push(key);
  }
  return [...order, ...waiting];
}

export function mergeValues(base: Value, mine: Value, theirs: Value, path: string[], decide: Decide): Value {
  if (same(base, mine) || same(mine, theirs)) return theirs;
  if (same(base, theirs)) return mine;
  if (isValues(mine) && isValues(theirs)) {
    const was = valuesOf(base);
    const keys = mergeOrder(Object.keys(was), Object.keys(mine), Object.keys(theirs));
    const entries = keys.map((key) => [key, mergeValues(was[key], mine[key], theirs[key], [...path, key], decide)]);
    return Object.fromEntries(entries.filter(([, value]) => value !== undefined)) as Json;
  }
  const pick = <T>(side: Side, ours: T[], other: T[]) =>
    side === "both" ? [...other, ...ours] : side === "mine" ? ours : other;
  if (Array.isArray(mine) && Array.isArray(theirs)) {
    return mergeLists(Array.isArray(base) ? base : [], mine, theirs, (was, ours, other) =>
      was.length === ours.length && was.length === other.length
        ? was.map((item, i) => mergeValues(item, ours[i], other[i], path, decide) ?? null)
        : pick(decide(path, ours, other, true), ours, other),
    );
  }
  if (typeof mine === "string" && typeof theirs === "string" && /\s/.test(mine + theirs)) {
    const lines = (text: Value) => (typeof text === "string" ? text.split("\n") : []);
    const settle = (was: string[], ours: string[], other: string[]): string[] =>
      was.length > 1 && was.length === ours.length && was.length === other.length
        ? was.flatMap((line, i) => mergeLists([line], [ours[i]!], [other[i]!], settle))
        : pick(decide(path, ours.join("\n"), other.join("\n"), true), ours, other);
    return mergeLists(lines(base), lines(mine), lines(theirs), settle).join("\n");
  }
  return decide(path, mine, theirs, false) === "mine" ? mine : theirs;
}

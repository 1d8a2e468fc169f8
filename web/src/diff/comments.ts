import { useDraft } from "../ui";

/** A line of a diff. Its text is a part of it, so that a comment never lands on other code that has taken the number. */
export interface Line {
  path: string;
  line: number;
  removed: boolean;
  code: string;
}

export interface Comment extends Line {
  text: string;
  /** The step or job whose diff it was written in. */
  step: string;
}

export const keyOf = ({ path, line, removed, code }: Line) => JSON.stringify([path, line, removed, code]);

/** Reads keys back, one to a line. */
export function linesOf(keys: string): Line[] {
  const parts = keys
    .split("\n")
    .filter(Boolean)
    .map((key) => JSON.parse(key) as [string, number, boolean, string]);
  return parts.map(([path, line, removed, code]) => ({ path, line, removed, code }));
}

export const placeOf = ({ path, line, removed }: Line) => `${path}:${line}${removed ? " (removed)" : ""}`;

const none: Comment[] = [];

/** The comments on a run that have not been sent, one to a line. Each key press is kept. */
export function useComments(run: string) {
  const { value: all, set } = useDraft(`comments ${run}`, none);
  const same = (line: Line) => (other: Line) => keyOf(line) === keyOf(other);
  return {
    all,
    written: all.filter(({ text }) => text.trim()),
    find: (line: Line) => all.find(same(line)),
    write: (comment: Comment) =>
      set((last) =>
        last.some(same(comment)) ? last.map((old) => (same(comment)(old) ? comment : old)) : [...last, comment],
      ),
    remove: (line: Line) => set((last) => last.filter((old) => !same(line)(old))),
    /** One that was written or changed while these were on their way stays. */
    forget: (sent: Comment[]) =>
      set((last) => last.filter((old) => old.text && !sent.some((one) => same(one)(old) && one.text === old.text))),
  };
}

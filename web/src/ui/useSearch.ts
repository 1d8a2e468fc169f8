import { useEffect, useEffectEvent, useState } from "react";
import { useSearchParams } from "wouter";

const typingMs = 150;

/** The words in a search box. They follow into the address, so that they outlast a reload. */
export function useSearch(): [string, (words: string) => void] {
  const [params, setParams] = useSearchParams();
  const settled = params.get("find") ?? "";
  const [typed, setTyped] = useState<string>();
  if (typed === settled) setTyped(undefined);
  const settle = useEffectEvent((words: string) => {
    const others = [...params].filter(([name]) => name !== "find" && name !== "offset");
    setParams(words ? [...others, ["find", words]] : others, { replace: true });
  });
  useEffect(() => {
    if (typed === undefined) return;
    const timer = setTimeout(() => settle(typed), typingMs);
    return () => clearTimeout(timer);
  }, [typed]);
  return [typed ?? settled, setTyped];
}

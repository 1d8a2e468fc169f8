import { useSearchParams } from "wouter";
import { useQuery } from "../api/hooks";
import type { Answer } from "../api/types";
import { folderName } from "../format";
import { SearchField, Select, useSearch } from "../ui";

/** The filters live in the address, so that they outlast a reload and can be shared. */
export function useFilters() {
  const [params, setParams] = useSearchParams();
  const filters = {
    find: params.get("find") ?? "",
    project: params.get("project") ?? "",
    flow: params.get("flow") ?? "",
    status: params.get("status") ?? "",
    offset: Number(params.get("offset")) || 0,
  };
  const change = (changed: Partial<typeof filters>) => {
    const entries = Object.entries({ ...filters, offset: 0, ...changed }).filter(([, value]) => value);
    setParams(entries.map(([name, value]) => [name, String(value)]));
  };
  return [filters, change] as const;
}

/** The search, and the choice of a project. */
export function SubjectFilters() {
  const [{ project }, change] = useFilters();
  const [find, setFind] = useSearch();
  const known = useQuery<Answer<"/api/projects">>("/api/projects", { live: true }).data?.projects ?? [];
  const dirs = [...new Set([...known, project].filter(Boolean))];
  const names = dirs.map(folderName);
  const shared = (name: string) => names.indexOf(name) !== names.lastIndexOf(name);
  const options = dirs.map((dir) => ({ value: dir, label: shared(folderName(dir)) ? dir : folderName(dir) }));
  return (
    <>
      <SearchField label="Search tasks and projects" value={find} onChange={setFind} />
      <Select
        label="Project"
        hideLabel
        options={[{ value: "", label: "All projects" }, ...options]}
        value={project}
        onChange={(project) => change({ project })}
      />
    </>
  );
}

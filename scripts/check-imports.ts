// Holds the import rules of docs/architecture.md. Takes the source folder, by default this project's.
import { readFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";

/** Each may import only those before it. */
const FEATURES = [
  "sessions",
  "settings",
  "accounts",
  "permissions",
  "workspaces",
  "input",
  "turns",
  "side-agents",
  "run",
  "conversations",
  "verify",
  "review",
  "landing",
  "history",
  "pull-requests",
  "pipeline",
  "races",
  "plans",
  "remote",
].map((name) => `features/${name}`);

const BASE = ["model", "i18n", "platform"];
const BACK_END = [...BASE, "protocol", "sandbox", "agents", "forge"];
const FRONT_END = [...BASE, "protocol", "client", "view"];

/** What each part may import, besides itself. */
const ALLOWED: Record<string, string[]> = {
  model: [],
  i18n: ["model"],
  platform: ["model", "i18n"],
  protocol: BASE,
  sandbox: BASE,
  agents: [...BASE, "sandbox"],
  forge: BASE,
  ...Object.fromEntries(FEATURES.map((name, index) => [name, [...BACK_END, ...FEATURES.slice(0, index)]])),
  // It is a client of the daemons on other machines.
  "features/remote": [...BACK_END, ...FEATURES, "client"],
  server: [...BACK_END, ...FEATURES],
  client: [...BASE, "protocol"],
  view: ["model", "i18n", "protocol"],
  "apps/cli": FRONT_END,
  "apps/tui": FRONT_END,
  "apps/mcp": FRONT_END,
  "apps/web": ["model", "i18n", "protocol", "client", "view"],
};
const MAY_IMPORT_ANYTHING = ["main.ts", "apps/demo"];
const VENDOR_SDK = /^@(anthropic-ai|openai|xai-official|google|agentclientprotocol)\//;
/** A pattern rather than Bun's scanner, which leaves out imports of types. */
const IMPORT = /(?:^\s*(?:import|export|\})[^"'`=;]*\bfrom\s*|^import\s+|\b(?:import|require)\(\s*)"([^"]+)"/gm;

const partOf = (file: string): string => /^((apps|features)\/)?[^/]+/.exec(file)?.[0] ?? "";

function faultOf(file: string, specifier: string, target: string | null): string | undefined {
  const part = partOf(file);
  if (target === null) {
    if (part === "model") return "model imports nothing";
    return VENDOR_SDK.test(specifier) && part !== "agents" ? "only agents imports a vendor's SDK" : undefined;
  }
  const other = partOf(target);
  if (other === "..") return target === "../package.json" && part !== "model" ? undefined : "it is outside the source";
  if (other === part || MAY_IMPORT_ANYTHING.includes(part) || ALLOWED[part]?.includes(other)) return undefined;
  return `${part} may not import ${other}`;
}

/** Lazy imports and imports of types count too, since they tie two files together for a reader. */
function cyclesIn(imports: Map<string, string[]>): string[] {
  const done = new Set<string>();
  const visit = (file: string, path: string[]): string[] => {
    if (path.includes(file)) return [`a cycle: ${[...path.slice(path.indexOf(file)), file].join(" → ")}`];
    if (done.has(file)) return [];
    const cycles = (imports.get(file) ?? []).flatMap((target) => visit(target, [...path, file]));
    done.add(file);
    return cycles;
  };
  return [...imports.keys()].flatMap((file) => visit(file, []));
}

const source = resolve(process.argv[2] ?? join(import.meta.dir, "../src"));
const files = [...new Bun.Glob("**/*.{ts,tsx}").scanSync(source)].sort();
const imports = new Map<string, string[]>();
const faults = files.flatMap((file) => {
  const part = partOf(file);
  if (!ALLOWED[part] && !MAY_IMPORT_ANYTHING.includes(part)) return [`${file}: ${part} has no import rule`];
  return [...readFileSync(join(source, file), "utf8").matchAll(IMPORT)].flatMap(([, specifier = ""]) => {
    const target = specifier.startsWith(".") ? relative(source, resolve(source, dirname(file), specifier)) : null;
    const fault = faultOf(file, specifier, target);
    if (fault) return [`${file} imports ${specifier}: ${fault}`];
    if (target) imports.getOrInsert(file, []).push(target);
    return [];
  });
});
faults.push(...new Set(cyclesIn(imports)));
for (const fault of faults) console.error(fault);
console.log(`Import rules: ${files.length} files, ${faults.length} faults`);
process.exit(faults.length > 0 ? 1 : 0);

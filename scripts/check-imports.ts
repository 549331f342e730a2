// Holds the import rules of docs/architecture.md. Takes the source folder, by default this project's.
import { readFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";

const BASE = ["session", "i18n", "system", "config"];
const SERVICES = ["agents", "git", "store", "workspace", "landing", "forge", "protocol"];
const FRONT_END = [...BASE, "client", "protocol", "maintenance"];

/** What each folder may import, besides itself. */
const ALLOWED: Record<string, string[]> = {
  session: [],
  i18n: ["session"],
  system: ["session", "i18n"],
  config: ["session", "i18n", "system"],
  agents: BASE,
  git: BASE,
  store: BASE,
  workspace: [...BASE, "git"],
  landing: [...BASE, "workspace", "git"],
  forge: [...BASE, "git"],
  protocol: BASE,
  daemon: [...BASE, ...SERVICES],
  client: [...BASE, "protocol"],
  maintenance: [...BASE, "client", "protocol", "git"],
  "code-cache": [...BASE, "daemon"],
  cli: FRONT_END,
  tui: FRONT_END,
  mcp: FRONT_END,
};
const MAY_IMPORT_ANYTHING = ["main.ts", "demo"];
const VENDOR_SDK = /^@(anthropic-ai|openai|xai-official|google|agentclientprotocol)\/(?!sandbox-runtime$)/;
/** A pattern rather than Bun's scanner, which leaves out imports of types. */
const IMPORT = /(?:^\s*(?:import|export|\})[^"'`=;]*\bfrom\s*|^import\s+|\b(?:import|require)\(\s*)"([^"]+)"/gm;

function faultOf(source: string, file: string, specifier: string): string | undefined {
  const [folder = ""] = file.split("/");
  if (!specifier.startsWith(".")) {
    if (folder === "session") return "session imports nothing";
    return VENDOR_SDK.test(specifier) && folder !== "agents" ? "only agents imports a vendor's SDK" : undefined;
  }
  const target = relative(source, resolve(source, dirname(file), specifier));
  const [other = ""] = target.split("/");
  if (other === "..")
    return target === "../package.json" && folder !== "session" ? undefined : "it is outside the source";
  if (other === folder || MAY_IMPORT_ANYTHING.includes(folder) || ALLOWED[folder]?.includes(other)) return undefined;
  return `${folder} may not import ${other}`;
}

const source = resolve(process.argv[2] ?? join(import.meta.dir, "../src"));
const files = [...new Bun.Glob("**/*.ts").scanSync(source)].sort();
const faults = files.flatMap((file) => {
  const [folder = ""] = file.split("/");
  if (!ALLOWED[folder] && !MAY_IMPORT_ANYTHING.includes(folder)) return [`${file}: ${folder} has no import rule`];
  return [...readFileSync(join(source, file), "utf8").matchAll(IMPORT)].flatMap(([, specifier = ""]) => {
    const fault = faultOf(source, file, specifier);
    return fault ? [`${file} imports ${specifier}: ${fault}`] : [];
  });
});
for (const fault of faults) console.error(fault);
console.log(`Import rules: ${files.length} files, ${faults.length} faults`);
process.exit(faults.length > 0 ? 1 : 0);

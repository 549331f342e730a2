import { catalogue } from "../language.ts";

export const codexNotices = catalogue(
  { codexWarning: (p: { message: string }) => `Codex: ${p.message}` },
  { codexWarning: (p) => `Codex: ${p.message}` },
);

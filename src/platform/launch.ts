/** Gives back what the launcher hid from Bun: the user's folder and their BUN_OPTIONS. What it set for Bun alone goes. */
export function restoreSurroundings(): void {
  const { env } = process;
  const { CODIVA_CWD, CODIVA_BUN_OPTIONS } = env;
  delete env.BUN_JSC_useDFGJIT;
  delete env.CODIVA_CWD;
  delete env.CODIVA_BUN_OPTIONS;
  if (CODIVA_BUN_OPTIONS) env.BUN_OPTIONS = CODIVA_BUN_OPTIONS;
  if (CODIVA_CWD === undefined) return;
  try {
    process.chdir(CODIVA_CWD);
  } catch {
    // The folder was deleted. Staying in the package's own would pass it off as the user's repository.
    process.chdir("/");
  }
}

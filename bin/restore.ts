// Gives back what the launcher hid from Bun.
const { PWD = "", CODIVA_BUN_OPTIONS } = process.env;
if (CODIVA_BUN_OPTIONS) {
  process.env.BUN_OPTIONS = CODIVA_BUN_OPTIONS;
  delete process.env.CODIVA_BUN_OPTIONS;
}
try {
  process.chdir(PWD);
} catch {
  // The folder was deleted. Staying in the package's own would pass it off as the user's repository.
  process.chdir("/");
}

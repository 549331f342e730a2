import { describe } from "../../../i18n/describe.ts";
import { notice } from "../../../i18n/errors.ts";
import { printable } from "../../../model/text.ts";
import type { Crash } from "../../../platform/crash.ts";
import type { App } from "../context.ts";
import { explain } from "../flashes.ts";

const ENDINGS = { SIGHUP: 129, SIGINT: 130, SIGQUIT: 131, SIGTERM: 143 } as const;

export function suspend({ display }: App): void {
  display.close();
  // This returns once the process is continued, or at once where no shell could continue it.
  process.kill(0, "SIGTSTP");
  display.open();
}

async function report({ settings, fleet, env }: App, cause: Crash["cause"] & object): Promise<void> {
  if ("error" in cause) console.error(printable(explain(cause.error)));
  if (!settings.crashLog) return;
  const { writeCrashReport } = await import("../../../platform/crash.ts");
  const path = writeCrashReport({ role: "app", cause, statuses: fleet.entries.map(({ row }) => row.status), env });
  if (path) console.error(printable(describe(notice("crashReported", { path }))));
}

/** However the process ends or stops, the terminal is put back first. */
export function guardTerminal(app: App): void {
  const { display } = app;
  let isEnding = false;
  const end = async (code: number, cause?: Crash["cause"] & object): Promise<void> => {
    if (isEnding) return;
    isEnding = true;
    try {
      display.close();
      if (cause) await report(app, cause);
    } finally {
      app.exit(code);
    }
  };
  for (const [signal, code] of Object.entries(ENDINGS)) {
    const fromKeyboard = signal === "SIGINT" || signal === "SIGQUIT";
    // While a shell or an editor has the terminal, the keys that send these are meant for it.
    const cause = signal === "SIGINT" ? undefined : { signal };
    process.on(signal, () => (display.isOpen || !fromKeyboard) && end(code, cause));
  }
  // A window that shrinks and grows back between two frames has the same size, but has lost lines.
  process.on("SIGWINCH", () => display.isOpen && display.requestRender(true));
  display.setSuspendSignalHandler(() => suspend(app));
  const lost = (): Promise<void> => end(ENDINGS.SIGHUP);
  process.stdin.on("end", lost).on("error", lost);
  process.stdout.on("error", lost);
  const crash = (error: unknown): Promise<void> => end(1, { error });
  process.on("uncaughtException", crash).on("unhandledRejection", crash);
}

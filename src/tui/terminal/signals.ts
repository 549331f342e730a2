import type { App } from "../context.ts";

const ENDINGS = { SIGHUP: 129, SIGINT: 130, SIGQUIT: 131, SIGTERM: 143 } as const;

export function suspend({ display }: App): void {
  display.close();
  // This returns once the process is continued, or at once where no shell could continue it.
  process.kill(0, "SIGTSTP");
  display.open();
}

/** However the process ends or stops, the terminal is put back first. */
export function guardTerminal(app: App): void {
  const { display } = app;
  for (const [signal, code] of Object.entries(ENDINGS)) {
    const fromKeyboard = signal === "SIGINT" || signal === "SIGQUIT";
    // While a shell or an editor has the terminal, the keys that send these are meant for it.
    process.on(signal, () => (display.isOpen || !fromKeyboard) && app.exit(code));
  }
  display.setSuspendSignalHandler(() => suspend(app));
  const lost = (): void => app.exit(ENDINGS.SIGHUP);
  process.stdin.on("end", lost).on("error", lost);
  process.stdout.on("error", lost);
  const crash = (error: unknown): void => {
    display.close();
    console.error(error);
    app.exit(1);
  };
  process.on("uncaughtException", crash).on("unhandledRejection", crash);
}

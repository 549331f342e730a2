/** Generous, because tests run under load; it is only ever spent on a failure. */
export const PATIENCE_MS = 60_000;

type Falsy = false | 0 | "" | null | undefined;

/** Resolves with the first truthy value of `condition`. `describe` words the failure. */
export async function until<T>(
  condition: () => T | Falsy | Promise<T | Falsy>,
  describe: string | (() => string) = () => condition.toString(),
): Promise<T> {
  const deadline = Date.now() + PATIENCE_MS;
  for (let pause = 5; ; pause = Math.min(pause * 1.5, 200)) {
    const value = await condition();
    if (value) return value;
    if (Date.now() > deadline)
      throw new Error(`Timed out waiting for ${typeof describe === "string" ? describe : describe()}`);
    await Bun.sleep(pause);
  }
}

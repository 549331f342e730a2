// One notice serves the CLI and the app. These put its commands and its sessions in the terms of the one that shows it.

let titleOf: ((id: string) => string | undefined) | undefined;

/** The app shows no ids, so it gives the way to find a session's title. */
export function addressApp(lookUp: typeof titleOf): void {
  titleOf = lookUp;
}

export const cliOrApp = (cli: string, app: string): string => (titleOf ? app : cli);

/** A command of both. In the app it acts on the session at hand, and takes no id. */
export const command = (name: string, id?: string): string =>
  cliOrApp(id ? `codiva ${name} ${id}` : `codiva ${name}`, `/${name}`);

export function nameEn(id: string): string {
  const title = titleOf?.(id);
  return title ? `“${title}”` : id;
}

/** An id is set off by spaces, and brackets need none. */
export function nameJa(id: string): string {
  const title = titleOf?.(id);
  return `セッション${title ? `「${title}」` : ` ${id} `}`;
}

/** An agent finds its own command only at the very start of a message, so nothing may be put before one. */
export const isSlashCommand = (text: string): boolean => /^\/[\w:.-]+(\s|$)/.test(text);

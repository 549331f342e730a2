const READER = /^(cat|echo|grep|head|ls|pwd|tail|wc|git (diff|log|show|status))( [\w ./:=@*,+-]*)?$/;

/** True only for a few plain forms that cannot change anything. Claude Code still has its own say on them. */
export const plainlyReads = (command: string): boolean =>
  !/--(out|ext)/.test(command) && command.split(/&&|[|;]/).every((part) => READER.test(part.trim()));

/** Whether one of Claude Code's command patterns, such as `git push:*`, may cover any part of the command. */
export function mayCover(pattern: string, command: string): boolean {
  const text = command.replace(/["'\\]/g, "");
  return pattern.split(/[\s:*"'\\]+/).every((word) => text.includes(word));
}
